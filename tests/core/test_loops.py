import io
import json
import random
import re

import pytest
from PIL import Image

from pytest_droidagent import Action, Element, Episode, Screen
from pytest_droidagent.core.element import Bounds
from pytest_droidagent.core.episode import Step
from pytest_droidagent.core.loops import Loop, find_loops, stalled_steps
from pytest_droidagent.storage.traces import read_trace


def screen(name, clock="9:00", checked=False, screenshot=None):
    page = Element(Bounds(0, 0, 1000, 2000), package="app", text=name, checked=checked)
    bar = Element(Bounds(0, 0, 100, 60), package="com.android.systemui", text=clock)
    return Screen([page, bar], screenshot=screenshot)


def episode(screens, actions):
    return Episode("Task", screens=screens, steps=[Step(n, a) for n, a in enumerate(actions, 1)])


def tap(x, y=500):
    return Action("click", x=x, y=y)


def walk(route):
    """Screens in capitals, with a digit for the tap that leads from one to the next."""
    screens = [screen(name, clock=str(n)) for n, name in enumerate(route[::2])]
    return episode(screens, [tap(100 * int(digit)) for digit in route[1::2]])


def looping(played):
    return [loop.index for loop in find_loops(played)]


@pytest.mark.parametrize(
    ("route", "steps"),
    [
        pytest.param("A1A1A1A", [1, 2], id="no effect"),
        pytest.param("A1A1", [1], id="no screen after the last step"),
        pytest.param("A1A2A1A2A", [2, 3], id="two things with no effect"),
        pytest.param("A1B2A1B2A1B", [2, 3, 4], id="there and back"),
        pytest.param("Z9A1B2C3A1B2C3A4D", [4, 5, 6], id="a long lap, then the way out"),
        pytest.param("A1B1C1D1E", [], id="repeated taps that make progress"),
        pytest.param("A1A2A3A", [], id="different tries"),
        pytest.param("A1A1B", [], id="a second try that works"),
        pytest.param("A1B2A1B3C", [], id="one look back"),
        pytest.param("A1M2Y3B1M2Y3C1M2Y3D", [], id="one menu and dialog for three items"),
        pytest.param("A1F2F3B1F2F3C", [], id="one idle tap in each of two forms"),
        pytest.param("N1R2N3X4N1R2N", [], id="a note that is read again after progress"),
        pytest.param("A1B1A", [], id="a recording that is started and stopped"),
    ],
)
def test_loops(route, steps):
    assert looping(walk(route)) == steps


def test_a_switch_that_goes_on_and_off():
    screens = [screen("Wi-Fi", checked=bool(n % 2)) for n in range(5)]
    played = episode(screens, [tap(900)] * 4)
    assert find_loops(played) == [Loop(1, 0, 2), Loop(2, 1, 2), Loop(3, 2, 2)]
    assert stalled_steps(played) == [1, 2, 3]


def test_a_tap_is_the_same_by_index_or_a_few_pixels_off():
    actions = [Action("click", index=0), tap(505, 992), tap(560, 1000)]
    assert looping(episode([screen("A")] * 4, actions)) == [1]


def png(*dark):
    image, file = Image.new("L", (100, 200), "white"), io.BytesIO()
    for pixel in dark:
        image.putpixel(pixel, 0)
    image.save(file, "PNG")
    return file.getvalue()


def test_pixels_count_except_in_the_status_bar():
    def pictured(y):
        return episode([screen("A", screenshot=png((x, y))) for x in range(4)], [tap(50, 50)] * 3)

    assert stalled_steps(pictured(100)) == []
    assert looping(pictured(3)) == [1, 2]


def test_no_pixels_are_decoded_where_the_trees_differ():
    screens = [screen(name, screenshot=png((n, 50))) for n, name in enumerate("ABC")]
    stalled_steps(episode(screens, [tap(1)] * 2))
    assert not any("pixel_fingerprint" in vars(each) for each in screens)


def test_screens_that_show_nothing_are_not_alike():
    assert looping(episode([Screen() for _ in range(4)], [Action("navigate_back")] * 3)) == []


def test_an_invalid_action_loops_but_is_not_charged_twice():
    played = episode([screen("A")] * 3, [Action("click", index=99)] * 2)
    for step in played.steps:
        step.error = "no element 99"
    assert (looping(played), stalled_steps(played)) == ([1], [])


def test_every_loop_repeats_an_earlier_step_and_stays_found():
    rng, found = random.Random(8), 0
    for _ in range(300):
        route = "A" + "".join(rng.choice("12") + rng.choice("ABC") for _ in range(14))
        loops = find_loops(walk(route))
        found += len(loops)
        for loop in loops:
            assert loop.repeats < loop.index
            assert route[2 * loop.index :][:3] == route[2 * loop.repeats :][:3]
        assert set(looping(walk(route[:15]))) <= {loop.index for loop in loops}
    assert found > 300


def on_one_screen(*actions):
    return episode([screen("A")] * (len(actions) + 1), actions)


def test_waiting_is_a_loop_only_from_the_fourth_time_in_a_row():
    wait = Action("wait")
    assert looping(on_one_screen(wait, wait, wait, tap(100), wait, wait, wait)) == []
    assert looping(on_one_screen(*[wait] * 5)) == [3, 4]
    assert looping(on_one_screen(tap(100), wait, tap(100), wait)) == [2]


def test_a_drag_repeats_another_only_if_both_ends_do():
    def drag(x, to_x):
        return Action("drag", x=x, y=500, to_x=to_x, to_y=500)

    assert looping(on_one_screen(drag(100, 900), drag(105, 895))) == [1]
    assert looping(on_one_screen(drag(100, 900), drag(100, 500), drag(500, 900))) == []


def test_a_key_repeats_only_itself_or_the_action_that_presses_it():
    back = Action("key", keycode="KEYCODE_BACK")
    delete = Action("key", keycode="KEYCODE_DEL")
    assert looping(on_one_screen(back, delete, Action("navigate_back"))) == [2]


def test_the_loop_in_a_real_appagent_run(captures):
    [folder] = captures.glob("appagent-settings/darkmode-zh*")
    steps = json.loads((folder / "steps.json").read_bytes())["steps"]
    played = episode(read_trace(folder).screens, [tap(*s["point"]) for s in steps if s["action"]])
    assert all(each.screenshot for each in played.screens)
    assert find_loops(played) == [Loop(2, 1, 1), Loop(3, 2, 1), Loop(4, 3, 1)]


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("2025_01_08_17_09_50", [7, 9, 10, 11, 13, 14, 15]),
        ("2025_04_19_23_20_05", list(range(2, 12))),
    ],
)
def test_the_loops_in_real_m3a_runs(captures, name, steps):
    def element(entry):
        left, right, top, bottom = entry["ui_bbox"]
        return Element(Bounds(left, top, right, bottom), text=entry["ui_description"])

    recorded = json.loads((captures / f"m3a-failed-runs/{name}.json").read_bytes())["steps"]
    screens = [Screen([element(entry) for entry in step["ui_description"]]) for step in recorded]
    chosen = [re.match(r"Action selected: (\{.*?\})", step["summary"]) for step in recorded]
    assert (
        looping(episode(screens, [m and Action.parse(json.loads(m[1])) for m in chosen])) == steps
    )


def test_no_loop_in_real_droidrun_runs(captures):
    runs = [read_trace(folder) for folder in captures.glob("droidrun-androidworld/*__*")]
    assert [find_loops(run) for run in runs] == [[]] * 11
