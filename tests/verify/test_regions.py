import io
import math
import random

import pytest
from PIL import Image, ImageChops

from pytest_droidagent import Element, Screen
from pytest_droidagent.core.element import Bounds
from pytest_droidagent.verify import lenses
from pytest_droidagent.verify.regions import Detected, Regions, find_nodes, find_regions

SETTINGS = Screen.from_xml("""
<hierarchy><node bounds="[0,0][1000,2000]"><node scrollable="true" bounds="[0,200][1000,2000]">
  <node clickable="true" bounds="[0,200][1000,400]">
    <node text="Wi-Fi" bounds="[50,250][400,350]"/>
    <node bounds="[700,200][1000,400]"><node clickable="true" bounds="[800,250][950,350]"/></node>
  </node>
  <node bounds="[0,400][1000,600]">
    <node text="Name" bounds="[50,450][300,550]"/>
    <node class="android.widget.EditText" bounds="[400,450][950,550]"/>
  </node>
</node></node></hierarchy>""")
ROW, SWITCH, FORM = (0, 200, 1000, 400), (800, 250, 950, 350), (0, 400, 1000, 600)


@pytest.mark.parametrize(
    ("point", "control", "group"),
    [
        pytest.param((100, 300), ROW, ROW, id="a clickable row is its own group"),
        pytest.param((900, 300), SWITCH, ROW, id="a wrapper with one leaf is no group"),
        pytest.param((500, 500), (400, 450, 950, 550), FORM, id="a field"),
        pytest.param((100, 500), (50, 450, 300, 550), FORM, id="plain text"),
        pytest.param((500, 1500), (430, 1430, 571, 1571), (130, 1130, 871, 1871), id="nothing"),
    ],
)
def test_regions_from_the_hierarchy(point, control, group):
    assert find_regions(SETTINGS, point) == Regions(point, control, group)


def test_a_flat_list_is_grouped_by_its_rectangles():
    boxes = [(0, 0, 1000, 2000), ROW, (50, 250, 400, 350), SWITCH]
    regions = find_regions(Screen([Element(Bounds(*box)) for box in boxes]), (900, 300))
    assert (regions.control, regions.group) == (SWITCH, ROW)


def test_of_two_that_overlap_the_control_is_the_one_that_was_aimed_at():
    page, covered, button = (0, 0, 1000, 2000), (800, 100, 910, 200), (840, 90, 960, 210)
    screen = Screen([Element(Bounds(*box)) for box in (page, button, covered)])
    assert find_regions(screen, (900, 150)).control == button


def test_a_detectors_boxes_come_first():
    small, large = Bounds(810, 260, 940, 340), Bounds(0, 190, 1000, 610)
    detected = Detected([Bounds(*ROW), small], [Bounds(0, 0, 1000, 2000), large])
    assert find_regions(SETTINGS, (900, 300), detected) == Regions((900, 300), small, large)
    missed = find_regions(SETTINGS, (960, 300), Detected([small]))
    assert (missed.control, missed.group) == ((810, 260, 961, 340), ROW)


def test_a_field_that_no_box_overlaps_is_its_own_control():
    field, icon = Bounds(400, 450, 950, 550), Bounds(660, 480, 700, 520)
    assert find_regions(SETTINGS, field.center, Detected([icon]), field).control == field


def test_any_touch_has_regions_that_nest_and_can_be_drawn():
    rng = random.Random(8)

    def box():
        return Bounds(*(rng.randrange(-40, 240) for _ in range(4)))

    for number in range(300):
        page = Element(Bounds(0, 0, 100, 200))
        page.children = [Element(box(), clickable=rng.random() < 0.5, parent=page) for _ in "abcd"]
        detected = rng.choice([None, Detected([box(), box()], [box()])])
        regions = find_regions(Screen([page]), box()[:2], detected, rng.choice([None, box()]))
        assert regions.control.contains(*regions.point)
        assert regions.control.clip(regions.group) == regions.control
        assert regions.group.clip(page.bounds) == regions.group
        if number < 10:
            assert all(lenses.draw_lenses(Image.new("RGB", (100, 200)), regions))


def painted(lens, color):
    """The rectangle around what has this color."""
    image = Image.open(io.BytesIO(lens))
    off = ImageChops.difference(image, Image.new("RGB", image.size, color)).split()
    worst = ImageChops.lighter(ImageChops.lighter(*off[:2]), off[2])
    box = worst.point(lambda value: 255 * (value < 40)).getbbox()
    return box and Bounds(*box)


@pytest.mark.parametrize(
    "control", [SWITCH, (0, 0, 30, 30), (970, 1970, 1000, 2000), (0, 900, 1000, 960)]
)
def test_the_marks_surround_the_control_and_hide_none_of_it(control):
    control, blue, yellow = Bounds(*control), (0, 255, 255), (255, 255, 0)
    group = control._replace(left=0, right=1000)
    screenshot = Image.new("RGB", (1000, 2000), "white")
    screenshot.paste(yellow, group)
    screenshot.paste(blue, control)
    close_up, overview = lenses.draw_lenses(screenshot, Regions(control.center, control, group))
    frame, inside = painted(close_up, lenses.PURPLE), painted(close_up, blue)
    margins = [abs(a - b) for a, b in zip(frame, inside, strict=True)]
    assert margins == pytest.approx([4, 4 + lenses.TAG, 4, 4], abs=2)
    red, green, _ = Image.open(io.BytesIO(close_up)).getpixel(inside.center)
    assert red > green
    assert min(inside.width, inside.height) > 30
    assert painted(overview, lenses.GREEN).width == pytest.approx(482 + 8, abs=3)
    assert not painted(overview, lenses.PURPLE)


def test_a_switchs_close_up_shows_the_label_at_the_other_end_of_its_row():
    screenshot = Image.new("RGB", (1000, 2000), "white")
    screenshot.paste((0, 255, 255), (50, 250, 100, 350))
    close_up, _ = lenses.draw_lenses(screenshot, find_regions(SETTINGS, (900, 300)))
    assert painted(close_up, (0, 255, 255))


def test_regions_on_real_dumps(captures):
    paths = [*captures.rglob("*.xml"), captures / "single-dumps/compose-status-line-first.txt"]
    small = []
    for screen in (Screen.from_xml(path.read_bytes()) for path in paths):
        for point in (n.bounds.center for n in screen.nodes if n.clickable and n.visible):
            regions, (_, group) = find_regions(screen, point), find_nodes(screen, point)
            assert regions.control.contains(*point)
            small.append(bool(group) and regions.group.area < math.prod(screen.size) / 2)
    assert len(small) > 200
    assert sum(small) / len(small) >= 0.8
