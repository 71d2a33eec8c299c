"""Compares two runs, two traces or two images, and writes what shows their difference."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..core.comparison import find_difference
from ..core.episode import Key
from ..core.errors import UsageError
from ..core.result import Result, final
from ..core.screen import Screen
from ..core.words import listed, plural
from ..storage.run import SUMMARY, RunFolder
from .alignment import Alignment
from .call_changes import summarise
from .comparisons import align
from .pages import PARTS, Pages
from .pair_page import Side, changes_at_parting, write_pair_page
from .pictures import Panel, marks_of, shares, write_picture
from .stored import StoredResult
from .viewer import page_of_trace

INDEX = "index.html"
NAMES = ("A", "B")
_MOST_AREAS_LISTED = 10


@dataclass
class Finding:
    """What came of comparing one pair of episodes or images."""

    name: str
    #: It is ``unknown`` if the two could not be compared.
    status: Literal["parted", "unknown", "alike"]
    text: str
    #: Further lines, each with its label.
    details: list[tuple[str, str]] = field(default_factory=list)
    #: The outcomes of both episodes, if they come from runs.
    outcomes: tuple[str, ...] = ()
    #: The pair's own page, from the top of the output folder.
    page: str = ""
    #: How many episodes it stands for. Those that only one run has share a finding.
    count: int = 1


def diff_images(a: Path, b: Path, picture: Path) -> Finding:
    """Compare two screenshots, and write a picture of both with the differences marked."""
    first = Screen(screenshot=a)
    second = Screen(screenshot=b)
    areas = find_difference(first, second).areas
    marks = shares(areas, first)
    panels = [Panel(f"A: {a.name}", first, marks), Panel(f"B: {b.name}", second, marks)]
    write_picture(picture, panels)

    details = []
    for area in areas[:_MOST_AREAS_LISTED]:
        details.append(("Area", f"({area.left}, {area.top}) to ({area.right}, {area.bottom})"))
    if first.size != second.size:
        sizes = "{}x{} and {}x{}".format(*first.size, *second.size)
        details.append(("Note", f"The sizes are {sizes}; B was scaled to A"))
    details.append(("Picture", str(picture)))

    name = f"{a.name} and {b.name}"
    if areas:
        return Finding(name, "parted", f"differ in {plural(len(areas), 'area')}", details)
    return Finding(name, "alike", "alike below the status bar", details)


def diff_episodes(name: str, alignment: Alignment, picture: Path) -> Finding:
    """Say where two episodes part and, if they do, write a picture of that place."""
    if alignment.parting is None:
        return Finding(name, "alike", "alike at every step")
    write_picture(picture, list(_panels(alignment)))
    calls = summarise(changes_at_parting(alignment), NAMES)
    details = [*alignment.details(), *calls, ("Picture", str(picture))]
    return Finding(name, "parted", f"they part {alignment.parting}", details)


def _panels(alignment: Alignment) -> Iterator[Panel]:
    """Yield both screens at the parting with their actions, and then any that those led to."""
    for number, pair in enumerate(alignment.evidence):
        if pair.a is None or pair.b is None:
            continue
        marks = marks_of(pair)
        for side, moment in zip(NAMES, (pair.a, pair.b), strict=True):
            if number == 0:
                yield Panel(f"{side}, {moment.name.lower()}", moment.screen, marks, moment)
            else:
                yield Panel(f"{side}, after it", moment.screen, marks)


def diff_runs(a: RunFolder, b: RunFolder, out: Path) -> Iterator[Finding]:
    """Compare two runs episode by episode, and write pictures and pages into ``out``.

    Episodes are paired by task and trial, and by variant where either run has several.
    """
    results_a = final(a.results())
    results_b = final(b.results())
    by_variant = _has_several_variants(results_a) or _has_several_variants(results_b)
    in_a = _by_key(results_a, by_variant)
    in_b = _by_key(results_b, by_variant)
    keys = sorted(in_a.keys() | in_b.keys())
    several_suites = len({key.suite for key in keys}) > 1

    pages = Pages(out)
    runs = names_of(a.path, b.path)
    used_stems: set[str] = set()
    for key in sorted(in_a.keys() & in_b.keys()):
        name = _name_of_pair(key, with_suite=several_suites)
        stem = re.sub(r"[^\w-]+", "_", name)[:150]
        if stem in used_stems:
            stem += f".{len(used_stems)}"
        used_stems.add(stem)
        old = StoredResult(a.path, in_a[key], runs[0])
        new = StoredResult(b.path, in_b[key], runs[1])
        finding = _diff_stored(name, old, new, pages, out / stem)
        finding.outcomes = (old.result.outcome, new.result.outcome)
        yield finding
    for side, own, other in (("A", in_a, in_b), ("B", in_b, in_a)):
        unpaired = sorted(own.keys() - other.keys())
        if unpaired:
            names = [_name_of_pair(key, with_suite=several_suites) for key in unpaired]
            yield Finding(listed(names, 3), "unknown", f"only in {side}", count=len(unpaired))


def names_of(a: Path, b: Path) -> tuple[str, str]:
    """Name two runs or traces by their folders, with as much of the path as tells them apart."""
    parts_a = a.resolve().parts
    parts_b = b.resolve().parts
    for length in range(1, len(parts_a) + 1):
        if parts_a[-length:] != parts_b[-length:]:
            return Path(*parts_a[-length:]).as_posix(), Path(*parts_b[-length:]).as_posix()
    return parts_a[-1], parts_b[-1]


def _has_several_variants(results: list[Result]) -> bool:
    return len({result.variant for result in results}) > 1


def _by_key(results: list[Result], with_variant: bool) -> dict[Key, Result]:
    if with_variant:
        return {result.key: result for result in results}
    return {result.key._replace(variant=""): result for result in results}


def _name_of_pair(key: Key, with_suite: bool) -> str:
    words = [f"{key.task}-{key.trial}"]
    if with_suite and key.suite:
        words.append(key.suite)
    if key.variant:
        words.append(key.variant)
    return " ".join(words)


def _diff_stored(
    name: str, old: StoredResult, new: StoredResult, pages: Pages, stem: Path
) -> Finding:
    """Compare two stored episodes. ``stem`` is the path of their picture without its suffix."""
    sides = zip(NAMES, (old, new), strict=True)
    errored = [side for side, stored in sides if stored.result.outcome == "error"]
    if errored:
        return Finding(name, "unknown", f"errored in {' and '.join(errored)}")
    try:
        alignment = align(old, new)
        finding = diff_episodes(name, alignment, stem.with_name(f"{stem.name}.png"))
        if alignment.parting:
            finding.page = f"{PARTS}/{stem.name}.html"
            runs = (old.run_name, new.run_name)
            write_page(pages, finding.page, name, alignment, runs, back=(INDEX, "All episodes"))
    except (UsageError, OSError) as error:
        return Finding(name, "unknown", str(error))
    return finding


def write_page(
    pages: Pages,
    name: str,
    title: str,
    alignment: Alignment,
    runs: tuple[str, str],
    back: tuple[str, str] | None = None,
) -> Path:
    """Write the page of two episodes, which links to each in the report of its run."""
    sides = (
        Side(NAMES[0], runs[0], _page_in_its_run(alignment.a.trace)),
        Side(NAMES[1], runs[1], _page_in_its_run(alignment.b.trace)),
    )
    changes = changes_at_parting(alignment)
    return write_pair_page(
        pages, name, alignment, title=title, sides=sides, changes=changes, back=back
    )


def run_of(trace: Path) -> Path | None:
    """Return the run folder that holds an episode's folder, if one does."""
    run = trace.resolve().parent.parent
    return run if (run / SUMMARY).exists() else None


def _page_in_its_run(trace: Path | None) -> Path | None:
    run = run_of(trace) if trace else None
    if trace is None or run is None:
        return None
    page = run / page_of_trace(trace.resolve().name)
    return page if page.exists() else None
