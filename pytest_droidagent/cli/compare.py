"""Tell whether a candidate's results are worse than a baseline's.

Each side is a baseline file, run folders (shards), a folder of android_world checkpoints, the
summary table that android_world prints, or a CSV with the columns task and success. Exits 0 for a
pass, 1 for a regression and 3 for inconclusive.
"""

from __future__ import annotations

import argparse
from dataclasses import fields
from pathlib import Path

from ..core.errors import UsageError
from ..gate.rules import MODES, Rules, parse_rate
from . import CANNOT_TELL, NO, YES, number


def rate(text: str) -> float:
    return parse_rate(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", metavar="BASELINE", help="for shards: their parent, or a list with commas")
    add("candidate", metavar="CANDIDATE", nargs="*", help="several are the shards of one run")
    add("--json", action="store_true", help="print the verdict as JSON")
    add("--variants", nargs=2, metavar=("OLD", "NEW"), help="the variant to take from each side")
    add("--save-baseline", type=Path, metavar="FILE", help="join all the paths into this baseline")
    add("--gate", dest="mode", choices=MODES, help="default: statistical")
    add("--alpha", type=number(0.001, 0.5), metavar="RATE", help="the false-alarm budget (0.05)")
    points, percent = number(0, 100), number(0, 10_000, "%")
    add("--tolerance", type=points, metavar="POINTS", help="the drop to allow (2)")
    add("--steps-tolerance", type=percent, metavar="PERCENT", help="fail on a larger rise")
    add("--tokens-tolerance", type=percent, metavar="PERCENT", help="fail on a larger rise")
    add("--min-score", type=points, metavar="SCORE", help="a floor on the mean score")
    add("--min-success", type=rate, metavar="RATE", help="a floor on the success rate")


def _save(paths: list[str], target: Path) -> int:
    from ..gate.wording import of_saving
    from ..report.terminal import printable
    from ..storage.samples.baseline import save_baseline
    from ..storage.samples.sources import read_side

    sample = read_side(paths)
    if not sample.conditions:
        raise UsageError(f"{sample.source} does not say how it was run, so it cannot be a baseline")
    if sample.stopped:
        print(printable(f"{target} was not written. The run stopped early: {sample.stopped}"))
        return CANNOT_TELL
    print(printable(of_saving(str(target), sample, save_baseline(target, sample))))
    return YES


def run(arguments: argparse.Namespace) -> int:
    from ..core.files import to_json
    from ..gate import offline, wording
    from ..gate.verdict import Verdict
    from ..report.terminal import printable
    from ..storage.samples.runs import ShardError
    from ..storage.samples.sources import read_side

    given = {field.name: getattr(arguments, field.name, None) for field in fields(Rules)}
    given = {name: value for name, value in given.items() if value is not None}
    try:
        if arguments.save_baseline:
            return _save([arguments.baseline, *arguments.candidate], arguments.save_baseline)
        if not (arguments.candidate or arguments.variants):
            raise UsageError("name a CANDIDATE, or two variants of this run with --variants")
        baseline = read_side([arguments.baseline])
        candidate = read_side(arguments.candidate) if arguments.candidate else baseline
        verdict = offline.compare(baseline, candidate, given, arguments.variants)
    except ShardError as error:
        headline = "INCONCLUSIVE: these folders are not one whole run."
        verdict = Verdict(Rules(), "inconclusive", headline, [str(error)])
    wording.write_step_summary(verdict)
    if arguments.json:
        print(to_json(verdict.to_dict(), indent=2).decode(), end="")
    else:
        print(printable(wording.as_text(verdict)))
    return {"pass": YES, "regression": NO, "inconclusive": CANNOT_TELL}[verdict.verdict]
