"""Compares two runs, two traces or two images, and writes what shows their difference."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..core.comparison import find_difference
from ..core.errors import UsageError
from ..core.result import Result, final
from ..core.screen import Screen
from ..core.words import plural
from ..storage.run import RunFolder
from .alignment import Alignment
from .comparisons import Stored, align
from .pages import PARTS, Pages
from .pictures import Panel, shares, write_picture

INDEX = "index.html"
NAMES = ("A", "B")


@dataclass
class Finding:
    name: str
    status: Literal["parted", "unknown", "alike"]
    text: str
    details: list[tuple[str, str]] = field(default_factory=list)
    outcomes: tuple[str, ...] = ()
    page: str = ""


def diff_images(a: Path, b: Path, picture: Path) -> Finding:
    first, second = Screen(screenshot=a), Screen(screenshot=b)
    areas = find_difference(first, second).areas
    marks = shares(areas, first)
    write_picture(
        picture, [Panel(f"A: {a.name}", first, marks), Panel(f"B: {b.name}", second, marks)]
    )
    details = [("Area", "({}, {}) to ({}, {})".format(*area)) for area in areas[:10]]
    if first.size != second.size:
        sizes = "{}x{} and {}x{}".format(*first.size, *second.size)
        details.append(("Note", f"The sizes are {sizes}; B was scaled to A"))
    details.append(("Picture", str(picture)))
    text = f"differ in {plural(len(areas), 'area')}" if areas else "alike below the status bar"
    return Finding(f"{a.name} and {b.name}", "parted" if areas else "alike", text, details)


def diff_episodes(name: str, alignment: Alignment, picture: Path) -> Finding:
    if not (parting := alignment.parting):
        return Finding(name, "alike", "alike at every step")
    write_picture(picture, list(_panels(alignment)))
    details = [*alignment.details(), ("Picture", str(picture))]
    return Finding(name, "parted", f"they part {parting}", details)


def _panels(alignment: Alignment) -> Iterator[Panel]:
    for after, pair in enumerate(alignment.evidence):
        if pair.a and pair.b:
            marks = shares(pair.change.areas, pair.a.screen)
            for side, moment in zip(NAMES, (pair.a, pair.b), strict=True):
                title = f"{side}, {'after it' if after else moment.name.lower()}"
                yield Panel(title, moment.screen, marks, None if after else moment)


def diff_runs(a: RunFolder, b: RunFolder, out: Path) -> Iterator[Finding]:
    """Episodes are paired by task and trial, and by variant where a run has several."""
    runs, pages = (final(a.results()), final(b.results())), Pages(out)
    several = any(len({result.variant for result in results}) > 1 for results in runs)
    first, second = (
        {r.key._replace(variant=r.variant * several): r for r in results} for results in runs
    )
    keys = sorted(first.keys() | second.keys())
    suites = len({key.suite for key in keys}) > 1
    stems: set[str] = set()
    for key in keys:
        name = " ".join(filter(None, (f"{key.task}-{key.trial}", key.suite * suites, key.variant)))
        old, new = first.get(key), second.get(key)
        if not (old and new):
            yield Finding(name, "unknown", f"only in {'A' if old else 'B'}")
            continue
        stem = re.sub(r"[^\w-]+", "_", name)[:150]
        stems.add(stem := f"{stem}.{len(stems)}" if stem in stems else stem)
        finding = _diff_stored(name, Stored(a.path, old), Stored(b.path, new), pages, out / stem)
        finding.outcomes = old.outcome, new.outcome
        yield finding


def _diff_stored(name: str, old: Stored, new: Stored, pages: Pages, stem: Path) -> Finding:
    sides: dict[str, Result] = {"A": old.result, "B": new.result}
    if errored := [side for side, result in sides.items() if result.outcome == "error"]:
        return Finding(name, "unknown", f"errored in {' and '.join(errored)}")
    try:
        alignment = align(old, new)
        finding = diff_episodes(name, alignment, stem.with_name(f"{stem.name}.png"))
        if alignment.parting:
            finding.page = f"{PARTS}/{stem.name}.html"
            write_page(pages, finding.page, name, alignment, back=(INDEX, "All episodes"))
    except (UsageError, OSError) as error:
        return Finding(name, "unknown", str(error))
    return finding


def write_page(
    pages: Pages, name: str, title: str, alignment: Alignment, back: tuple[str, str] | None = None
) -> Path:
    return pages.write(name, "diff.html", alignment=alignment, names=NAMES, title=title, back=back)
