"""Rebuild a run's report.html, plot the trends of several runs, or export results as CSV.

Exits 0 once it is written, whatever the verdict: `droidagent compare` exits by that.
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from . import YES

if TYPE_CHECKING:
    from ..storage.run import RunFolder

STDOUT = Path("-")
TRENDS = Path("droid-trends.html")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "runs", type=Path, nargs="*", metavar="RUN", help="a run folder, or a folder of them"
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="RUN_OR_FILE",
        help="judge the run against this; with a run, also show where regressed tasks part from it",
    )
    parser.add_argument(
        "--csv",
        type=Path,
        nargs="?",
        const=STDOUT,
        metavar="FILE",
        help="write a row for each episode, and no HTML; default: to standard output",
    )
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help=f"the page of trends; default: {TRENDS}"
    )


def run(arguments: argparse.Namespace) -> int:
    """Write the CSV, the trends or the report, whichever the arguments ask for."""
    paths = arguments.runs
    csv = arguments.csv
    if csv and csv.is_dir():  # in `--csv RUN`, argparse takes the run for the file
        paths = [csv, *paths]
        csv = STDOUT
    folders = _find_runs(paths)
    if arguments.baseline and (csv or len(folders) > 1):
        raise UsageError("--baseline goes with the report of one run, not with trends or --csv")
    if csv == STDOUT:
        _write_csv(folders, arguments.out or STDOUT)
    elif csv:
        _write_csv(folders, csv)
    elif len(folders) > 1:
        _write_trends(folders, arguments.out or TRENDS)
    elif arguments.out:
        raise UsageError("--out is for trends. A run's report stays in its folder, by its screens.")
    else:
        _write_report(folders[0], arguments.baseline)
    return YES


def _find_runs(paths: list[Path]) -> list[RunFolder]:
    """Return the runs that the paths name, each once."""
    from ..storage.run import RunFolder

    if not paths:
        raise UsageError("name a run folder, or several")
    found: dict[Path, RunFolder] = {}
    for path in paths:
        for folder in _run_folders_at(path):
            found.setdefault(folder.resolve(), RunFolder(folder))
    return list(found.values())


def _run_folders_at(path: Path) -> list[Path]:
    """Return the folders meant by a path to a run, to one of its files, or to a folder of runs."""
    if path.name in ("run.json", "metrics.jsonl", "report.html"):
        path = path.parent
    if (path / "run.json").exists():
        return [path]
    inside = [summary.parent for summary in sorted(path.glob("*/run.json"))]
    return inside or [path]  # reading it will say that it is no run


def _write_report(folder: RunFolder, baseline: Path | None) -> None:
    from ..report.site import Site
    from ..report.terminal import printable

    summary = folder.read_summary()
    digest = None
    if baseline:
        from ..gate.offline import judge_run
        from ..storage.results.readers import read_side

        summary.gate = judge_run(folder.path, baseline)
        digest = read_side([str(baseline)]).digest
    site = Site(folder, asdict(summary.settings.scoring))
    page = site.finish(summary, list(folder.results()), digest)
    for sentence in site.left_out:
        print(printable(sentence))
    print(f"Report: {page.as_uri()}")


def _write_trends(folders: list[RunFolder], path: Path) -> None:
    from ..report.trends import write_trends

    if path.is_dir():
        path = path / TRENDS
    page = write_trends(path, folders)
    print(f"Trends: {page.as_uri()}")


def _write_csv(folders: list[RunFolder], path: Path) -> None:
    from ..core.files import write_bytes
    from ..core.result import final
    from ..report.spreadsheet import to_csv

    rows = []
    for folder in folders:
        run_name = folder.path.resolve().name
        rows += [(run_name, result) for result in final(folder.results())]
    text = to_csv(rows)
    if path == STDOUT:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    else:  # Excel needs the byte-order mark to read UTF-8
        write_bytes(path, text.encode("utf-8-sig", "backslashreplace"))
        print(f"CSV: {path}")
