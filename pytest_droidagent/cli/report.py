"""Rebuild a run's report.html, plot the trends of several runs, or export results as CSV.

Exits 0 once it is written, whatever the verdict: `droidagent compare` exits by that.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from . import YES

if TYPE_CHECKING:
    from ..storage.run import RunFolder

STDOUT = Path("-")
TRENDS = Path("droid-trends.html")


def configure(parser: argparse.ArgumentParser) -> None:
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
    paths, csv = arguments.runs, arguments.csv
    if csv and csv.is_dir():  # as in `--csv RUN`
        paths, csv = [csv, *paths], STDOUT
    folders = _folders(paths)
    if arguments.baseline and (csv or len(folders) > 1):
        raise UsageError("--baseline goes with the report of one run, not with trends or --csv")
    if csv:
        _export(folders, arguments.out if csv == STDOUT and arguments.out else csv)
    elif len(folders) > 1:
        from ..report.trends import write_trends

        out = arguments.out or TRENDS
        print(f"Trends: {write_trends(out / TRENDS if out.is_dir() else out, folders).as_uri()}")
    elif arguments.out:
        raise UsageError("--out is for trends. A run's report stays in its folder, by its screens.")
    else:
        print(f"Report: {_rebuild(folders[0], arguments.baseline).as_uri()}")
    return YES


def _folders(paths: list[Path]) -> list[RunFolder]:
    from ..storage.run import RunFolder

    if not paths:
        raise UsageError("name a run folder, or several")
    found: dict[Path, RunFolder] = {}
    for path in paths:
        if path.name in ("run.json", "metrics.jsonl", "report.html"):
            path = path.parent
        inside = [] if (path / "run.json").exists() else sorted(path.glob("*/run.json"))
        for folder in [summary.parent for summary in inside] or [path]:
            found.setdefault(folder.resolve(), RunFolder(folder))
    return list(found.values())


def _rebuild(folder: RunFolder, baseline: Path | None) -> Path:
    from ..report.site import Site

    summary = folder.summary()
    if baseline:
        from ..gate.offline import judge_run

        summary["gate"] = judge_run(folder.path, baseline)
    scoring = summary.get("settings", {}).get("scoring", {})
    return Site(folder, scoring).finish(summary, list(folder.results()))


def _export(folders: list[RunFolder], path: Path) -> None:
    from ..core.files import write_bytes
    from ..core.result import final
    from ..report.spreadsheet import to_csv

    text = to_csv((f.path.resolve().name, r) for f in folders for r in final(f.results()))
    if path == STDOUT:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    else:  # Excel needs the byte-order mark to read UTF-8
        write_bytes(path, text.encode("utf-8-sig", "backslashreplace"))
        print(f"CSV: {path}")
