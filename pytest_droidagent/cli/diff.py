"""Name the first step at which two runs or two episodes part, or compare two images.

Exits 0 if they are alike, 1 if they differ, and 3 if no episode could be compared.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from . import CANNOT_TELL, NO, YES

if TYPE_CHECKING:
    from ..report.diff import Finding

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("a", type=Path, metavar="A", help="a run folder, a trace or an image")
    parser.add_argument("b", type=Path, metavar="B", help="another of the same kind")
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        default=Path("droid-diff"),
        metavar="PATH",
        help="the folder to write to, or for one pair a .png file; default: droid-diff",
    )


def run(arguments: argparse.Namespace) -> int:
    """Compare the two paths, and return the exit code."""
    a = arguments.a
    b = arguments.b
    out = arguments.out
    kind = _kind(a)
    if _kind(b) != kind:
        raise UsageError(f"{a} is {kind} and {b} is {_kind(b)}. Give two of a kind.")
    out_is_picture = out.suffix.lower() == ".png"
    if kind == "a run":
        if out_is_picture:
            raise UsageError("two runs make many pictures, so --out has to be a folder")
        return _compare_runs(a, b, out)

    picture = out if out_is_picture else out / "diff.png"
    if picture.resolve() in (a.resolve(), b.resolve()):
        raise UsageError(f"{picture} would be overwritten. Name another with --out.")
    if kind == "an image":
        finding = _compare_images(a, b, picture)
    else:
        finding = _compare_traces(a, b, picture, with_page=not out_is_picture)
    _show(finding)
    return NO if finding.status == "parted" else YES


def _kind(path: Path) -> str:
    """Return "a run", "an image" or "a trace"."""
    from ..storage.episodes import EPISODE

    if not path.exists():
        raise UsageError(f"there is no such file or folder: {path}")
    if (path / "run.json").exists():
        return "a run"
    if path.suffix.lower() in _IMAGE_SUFFIXES:
        return "an image"
    if path.is_file() and path.name != EPISODE:
        raise UsageError(
            f"{path} is no run folder, trace or image. A baseline holds no screens: "
            "name the run that saved it."
        )
    return "a trace"


def _compare_images(a: Path, b: Path, picture: Path) -> Finding:
    from PIL.Image import DecompressionBombError

    from ..report.diff import diff_images

    try:
        return diff_images(a, b, picture)
    except DecompressionBombError as error:
        raise UsageError(str(error)) from None


def _compare_traces(a: Path, b: Path, picture: Path, *, with_page: bool) -> Finding:
    from ..report import diff
    from ..report.alignment import Alignment
    from ..report.pages import Pages
    from ..storage.traces import read_trace

    alignment = Alignment(read_trace(a), read_trace(b))
    name = alignment.a.task
    if alignment.b.task != name:
        name += f" and {alignment.b.task}"
    finding = diff.diff_episodes(name, alignment, picture)
    if with_page:
        folders = [path if path.is_dir() else path.parent for path in (a, b)]
        runs = diff.names_of(*(diff.run_of(folder) or folder for folder in folders))
        page = diff.write_page(Pages(picture.parent), diff.INDEX, name, alignment, runs)
        finding.details.append(("Page", page.as_uri()))
    return finding


def _compare_runs(a: Path, b: Path, out: Path) -> int:
    from ..report.diff import INDEX, diff_runs, names_of
    from ..report.pages import Pages
    from ..storage.run import RunFolder

    findings = []
    for finding in diff_runs(RunFolder(a), RunFolder(b), out):
        findings.append(finding)
        if finding.status != "alike":
            _show(finding)
    parted = [finding for finding in findings if finding.status == "parted"]
    alike = [finding for finding in findings if finding.status == "alike"]
    unknown = [finding for finding in findings if finding.status == "unknown"]

    names = names_of(a, b)
    page = Pages(out).write(
        INDEX, "diffs.html", runs=names, parted=parted, alike=alike, unknown=unknown
    )
    not_compared = sum(finding.count for finding in unknown)
    print(f"{len(parted)} parted, {len(alike)} alike, {not_compared} not compared")
    print(f"Page: {page.as_uri()}")
    if parted:
        return NO
    return YES if alike else CANNOT_TELL


def _show(finding: Finding) -> None:
    from ..report.terminal import printable

    outcomes = f" ({' -> '.join(finding.outcomes)})" if finding.outcomes else ""
    print(printable(f"{finding.name}{outcomes}: {finding.text}"))
    for label, text in finding.details:
        heading = f"{label}:"
        one_line = " ".join(text.splitlines())
        print(printable(f"  {heading:9}{one_line}"))
