"""What counts as the same screen, above all where a clock or a timer ticks."""

import io

import pytest
from PIL import Image, ImageDraw

from pytest_droidagent import Action, Element, Episode, Screen
from pytest_droidagent.core import comparison
from pytest_droidagent.core.element import Bounds
from pytest_droidagent.core.episode import Step
from pytest_droidagent.core.loops import find_loops
from pytest_droidagent.core.score import Scoring
from pytest_droidagent.core.screen import same_pixels


def screen(text, name="", *, within="", others=(), dot=None, **attributes):
    """A page with one label, which is drawn too and is as wide as its text."""
    bounds = Bounds(10, 100, 10 + 8 * len(text), 120)
    attributes = {"package": "com.app", "description": text} | attributes
    label = Element(bounds, resource_id=f"app:id/{name}", text=text, **attributes)
    others = [Element(Bounds(0, 300, 200, 320), text=other) for other in others]
    page = Element(Bounds(0, 0, 200, 400), resource_id=within, children=[label, *others])
    label.parent = page

    image = Image.new("RGB", (200, 400), "white")
    ImageDraw.Draw(image).text((11, 102), text, "black")
    if dot:
        image.putpixel(dot, (0, 0, 0))
    png = io.BytesIO()
    image.save(png, "PNG")
    return Screen([page], screenshot=png.getvalue())


@pytest.mark.parametrize(
    ("before", "after", "name", "attributes"),
    [
        ("9:59", "10:00", "digital_clock", {}),
        ("9:41 AM", "9:42 AM", "", {"package": "com.android.launcher3"}),
        ("Sun, Oct 15", "Mon, Oct 16", "date", {"package": "com.android.launcher3"}),
        ("5:00", "4:58", "timer_text", {}),
        ("00:07", "00:08", "", {"class_name": "android.widget.Chronometer"}),
        ("59", "1:00", "stopwatch_time_text", {}),
        ("Rec 00:07", "Rec 00:09", "recording_time", {}),
        ("12:00:07", "12:00:08", "title", {}),
        ("0:07.25", "0:08.10", "", {}),
    ],
)
def test_a_tick_is_no_change(before, after, name, attributes):
    earlier = screen(before, name, **attributes)
    later = screen(after, name, **attributes)
    assert earlier.pixel_fingerprint != later.pixel_fingerprint
    assert earlier.same_as(later)
    assert comparison.same_tree(earlier, later)
    assert comparison.is_at_rest(earlier, later)


@pytest.mark.parametrize(
    ("before", "after", "name", "attributes"),
    [
        ("7:03", "7:30", "clock", {"editable": True}),
        ("7:03", "7:30", "search", {"editable": True, "package": "com.android.launcher3"}),
        ("7:30", "7:31", "start_time", {}),
        ("7:30", "7:31", "clock", {"within": "app:id/time_picker"}),
        ("00:00:01", "00:00:12", "timer", {"others": "0123456789"}),
        ("00h 00m 01s", "00h 00m 12s", "timer_setup_time", {}),
        ("3", "4", "counter", {}),
        ("3", "4", "timer_count", {}),
        ("Running 0:07", "Paused 0:07", "timer", {}),
    ],
)
def test_what_an_agent_may_have_set_is_a_change(before, after, name, attributes):
    earlier = screen(before, name, **attributes)
    later = screen(after, name, **attributes)
    assert not earlier.same_as(later)
    assert not comparison.same_tree(earlier, later)


def test_a_change_beside_a_tick_counts():
    earlier = screen("0:07", "timer", others=["Start"])
    assert not earlier.same_as(screen("0:08", "timer", others=["Pause"]))
    assert not earlier.same_as(screen("0:08", "timer", others=["Start"], dot=(150, 110)))


def test_one_tree_is_enough_to_tell_a_tick_in_two_screenshots():
    earlier = screen("0:07", "timer")
    assert same_pixels(earlier, Screen(screenshot=screen("0:08").screenshot))
    assert not same_pixels(earlier, Screen(screenshot=screen("0:08", dot=(150, 110)).screenshot))


def test_between_two_looks_any_time_may_differ_but_nothing_else():
    assert comparison.is_at_rest(screen("0:07 left"), screen("0:06 left"))
    assert not comparison.is_at_rest(screen("3"), screen("4"))
    assert not comparison.is_at_rest(screen("7:03", editable=True), screen("7:30", editable=True))


def test_a_running_timer_changes_neither_the_score_nor_the_loops():
    def tapping_in_vain(times):
        steps = [Step(turn, Action("click", x=100, y=200)) for turn in (1, 2, 3)]
        screens = [screen(time, "timer") for time in times]
        episode = Episode("Task", steps=steps, screens=screens, reward=1.0)
        Scoring().apply(episode)
        return episode

    still = tapping_in_vain(["0:07"] * 4)
    running = tapping_in_vain(["0:07", "0:09", "0:12", "0:14"])
    assert running.components == still.components
    assert running.components["stalls"] == -6
    assert [loop.index for loop in find_loops(running)] == [1, 2]


def test_two_runs_with_timers_at_different_times_do_differ():
    difference = comparison.find_difference(screen("5:00", "timer"), screen("6:00", "timer"))
    assert (difference.gone, difference.new) == (["5:00"], ["6:00"])
