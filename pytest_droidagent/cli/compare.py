"""Tell whether a candidate's results are worse than a baseline's.

Each side is a baseline file, run folders (shards), android_world's checkpoints or summary table,
or a table with the columns task and success in CSV, Markdown, JSON or JSON Lines. Exits 0 for a
pass, 1 for a regression and 3 for inconclusive.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..gate.rules import RERUNS, Rules
from ..runner.options import RULE_OPTIONS
from . import CANNOT_TELL, NO, YES
from ._options import add_options, values_of

if TYPE_CHECKING:
    from ..gate.verdict import Verdict
    from ..storage.results.result_set import ResultSet

_EXIT_CODES = {"pass": YES, "regression": NO, "inconclusive": CANNOT_TELL}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add = parser.add_argument
    add(
        "baseline",
        metavar="BASELINE",
        help="the old results; for shards, their parent folder or a list with commas",
    )
    add(
        "candidate",
        metavar="CANDIDATE",
        nargs="*",
        help="the new results; several are the shards of one run",
    )
    add("--json", action="store_true", help="print the verdict as JSON")
    add("--variants", nargs=2, metavar=("OLD", "NEW"), help="the variant to take from each side")
    add("--save-baseline", type=Path, metavar="FILE", help="join all the paths into this baseline")
    add(
        "--extend-baseline",
        action="store_true",
        help="if the candidate passes, add its trials to the BASELINE file",
    )
    add(
        "--require-all",
        action="store_true",
        help="be inconclusive if the candidate lacks a task of the baseline",
    )
    add_options(parser, RULE_OPTIONS.values())


def run(arguments: argparse.Namespace) -> int:
    """Compare the two sides or save them as a baseline, and return the exit code."""
    from ..core.files import to_json
    from ..gate import wording
    from ..gate.verdict import Verdict
    from ..report.terminal import printable
    from ..storage.results.joining import ShardError

    try:
        if arguments.save_baseline:
            return _save([arguments.baseline, *arguments.candidate], arguments.save_baseline)
        verdict, extension = _compare(arguments)
    except ShardError as error:
        headline = "INCONCLUSIVE: these folders are not one whole run."
        verdict = Verdict(Rules(), "inconclusive", headline, reasons=[str(error)])
        extension = ""
    wording.write_step_summary(verdict)
    if arguments.json:
        print(to_json(verdict.to_dict(), indent=2).decode(), end="")
    else:
        print(printable(wording.as_text(verdict)))
    if extension:
        print(printable(extension), file=sys.stderr if arguments.json else sys.stdout)
    return _EXIT_CODES[verdict.verdict]


def _compare(arguments: argparse.Namespace) -> tuple[Verdict, str]:
    """Give the verdict, and what there is to tell if the baseline was to be extended."""
    from ..gate import offline
    from ..storage.results.readers import read_side

    if not (arguments.candidate or arguments.variants):
        raise UsageError("name a CANDIDATE, or two variants of this run with --variants")
    if arguments.extend_baseline and arguments.variants:
        raise UsageError("--extend-baseline adds every variant, so leave out --variants")
    values = values_of(arguments)
    given_rules = {
        name: values[option] for name, option in RULE_OPTIONS.items() if values.is_typed(option)
    }
    if arguments.require_all:
        given_rules["require_all"] = True
    baseline = read_side([arguments.baseline])
    candidate = read_side(arguments.candidate) if arguments.candidate else baseline
    verdict = offline.compare(baseline, candidate, given_rules, arguments.variants)
    if not arguments.extend_baseline:
        return verdict, ""
    return verdict, _extend(Path(arguments.baseline), baseline, candidate, verdict)


def _extend(target: Path, baseline: ResultSet, candidate: ResultSet, verdict: Verdict) -> str:
    from ..gate import extending

    if baseline.runs or not (baseline.conditions and candidate.runs):
        raise UsageError("--extend-baseline takes a baseline file, and then run folders")
    try:
        return extending.extend(target, baseline, candidate, verdict).text
    except UsageError as error:
        refusal = f"{target} was not extended: {error}"
        if verdict.verdict == "pass":
            raise UsageError(refusal) from None
        return refusal


def _save(paths: list[str], target: Path) -> int:
    from ..gate import saving
    from ..report.terminal import printable
    from ..storage.results.readers import read_side

    results = read_side(paths)
    if results.stopped:
        print(printable(f"{target} was not written. The run stopped early: {results.stopped}"))
        return CANNOT_TELL
    print(printable(saving.save(target, str(target), results, Rules(max_reruns=RERUNS)).text))
    return YES
