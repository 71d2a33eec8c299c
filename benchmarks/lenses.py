"""Measures the verifier's regions on real screens, with a tap on each clickable node.

    python benchmarks/lenses.py FOLDER [--sheet FILE]

FOLDER is searched for ``uiautomator`` dumps. ``--sheet`` draws the lenses of twelve of the taps:
the four smallest controls, the four nearest to a corner, and four at random.
"""

import argparse
import contextlib
import io
import math
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from pytest_droidagent.core.errors import HierarchyError
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.verify.lenses import CLOSE_UP, OVERVIEW, draw_lenses
from pytest_droidagent.verify.regions import Regions, find_nodes, find_regions


class Tap(NamedTuple):
    screen: Screen
    regions: Regions


def screens(folder):
    """Yield each dump in the folder, with the screenshot of the same name."""
    for path in sorted([*folder.rglob("*.xml"), *folder.rglob("*.txt")]):
        with contextlib.suppress(HierarchyError):
            screen = Screen.from_xml(path.read_bytes())
            image = path.with_suffix(".png")
            screen.screenshot = image if image.exists() else None
            yield screen


def control_area(tap):
    return tap.regions.control.area


def distance_from_corner(tap):
    width, height = tap.screen.size
    x, y = tap.regions.point
    return math.hypot(min(x, width - x), min(y, height - y))


def draw_sheet(taps, path):
    """Draw the lenses of twelve taps on different controls."""
    by_control = {tap.regions.control: tap for tap in taps if tap.screen.screenshot}
    chosen = []
    for order in (control_area, distance_from_corner, lambda tap: random.random()):
        remaining = [tap for tap in by_control.values() if tap not in chosen]
        chosen += sorted(remaining, key=order)[:4]
    width = CLOSE_UP + OVERVIEW // 2
    sheet = Image.new("RGB", (4 * width, 3 * OVERVIEW), "gray")
    for number, (screen, regions) in enumerate(chosen):
        row, column = divmod(number, 4)
        for left, lens in zip((0, CLOSE_UP), draw_lenses(screen.image, regions), strict=True):
            sheet.paste(Image.open(io.BytesIO(lens)), (column * width + left, row * OVERVIEW))
    sheet.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", type=Path)
    arguments = parser.parse_args()
    random.seed(0)
    dumps = list(screens(arguments.folder))
    taps = []
    for screen in dumps:
        for node in screen.nodes:
            if node.clickable and node.visible:
                taps.append(Tap(screen, find_regions(screen, node.bounds.center)))

    counts = Counter()
    for screen, regions in taps:
        control, group = find_nodes(screen, regions.point)
        is_small = regions.group.area < math.prod(screen.size) / 2
        counts["the control holds the point"] += regions.control.contains(*regions.point)
        counts["the control is a node"] += control is not None
        counts["the group is under half the screen"] += is_small
        counts["and is a node"] += is_small and group is not None
    print(f"{len(taps)} taps on {len(dumps)} dumps")
    for name, count in counts.items():
        print(f"{name:36}{count:5}{count / len(taps):8.1%}")
    if arguments.sheet:
        draw_sheet(taps, arguments.sheet)


if __name__ == "__main__":
    main()
