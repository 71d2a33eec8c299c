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
from pathlib import Path

from PIL import Image

from pytest_droidagent.core.errors import HierarchyError
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.verify.lenses import CLOSE_UP, OVERVIEW, draw_lenses
from pytest_droidagent.verify.regions import find_nodes, find_regions


def screens(folder):
    for path in sorted([*folder.rglob("*.xml"), *folder.rglob("*.txt")]):
        with contextlib.suppress(HierarchyError):
            screen, image = Screen.from_xml(path.read_bytes()), path.with_suffix(".png")
            screen.screenshot = image if image.exists() else None
            yield screen


def draw_sheet(taps, path):
    def from_corner(tap):
        (width, height), (x, y) = tap[0].size, tap[1].point
        return math.hypot(min(x, width - x), min(y, height - y))

    taps = list({tap[1].control: tap for tap in taps if tap[0].screenshot}.values())
    chosen = []
    for order in (lambda tap: tap[1].control.area, from_corner, lambda tap: random.random()):
        chosen += sorted((tap for tap in taps if tap not in chosen), key=order)[:4]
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
    taps = [
        (screen, find_regions(screen, node.bounds.center))
        for screen in dumps
        for node in screen.nodes
        if node.clickable and node.visible
    ]
    nodes = [find_nodes(screen, regions.point) for screen, regions in taps]
    small = [regions.group.area < math.prod(screen.size) / 2 for screen, regions in taps]
    print(f"{len(taps)} taps on {len(dumps)} dumps")
    for name, hits in {
        "the control holds the point": [r.control.contains(*r.point) for _, r in taps],
        "the control is a node": [bool(control) for control, _ in nodes],
        "the group is under half the screen": small,
        "and is a node": [s and bool(group) for s, (_, group) in zip(small, nodes, strict=True)],
    }.items():
        print(f"{name:36}{sum(hits):5}{sum(hits) / len(hits):8.1%}")
    if arguments.sheet:
        draw_sheet(taps, arguments.sheet)


if __name__ == "__main__":
    main()
