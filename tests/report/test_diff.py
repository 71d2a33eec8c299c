import io
import itertools
import random
import shutil

import pytest
from PIL import Image, ImageDraw

from pytest_droidagent.core.action import Action
from pytest_droidagent.core.comparison import find_difference as compare
from pytest_droidagent.core.element import Bounds, Element
from pytest_droidagent.core.episode import Episode, Step
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.report.alignment import Alignment
from pytest_droidagent.report.pair_page import cards
from pytest_droidagent.report.pictures import CHANGED, TOUCH, marks_of

DONE = Action("status", goal_status="complete")


def picture(*boxes, form="PNG"):
    image = Image.new("RGB", (360, 800), "white")
    for left, top, right, bottom in boxes:
        ImageDraw.Draw(image).rectangle((left, top, right - 1, bottom - 1), "black")
    image.save(data := io.BytesIO(), form)
    return data.getvalue()


def screen(*labels, shot=None, **more):
    """A row of 100 pixels for each label."""
    rows = [
        Element(Bounds(0, 100 * n, 360, 100 * n + 100), text=label, clickable=True, **more)
        for n, label in enumerate(labels, 1)
    ]
    return Screen([Element(Bounds(0, 0, 360, 800), children=rows)], screenshot=shot)


def episode(*items):
    """Screens and actions by turns."""
    steps = [Step(turn, action) for turn, action in enumerate(items[1::2], 1)]
    return Episode("Task", screens=list(items[::2]), steps=steps, ending="done")


def tap(x, y):
    return Action("click", x=x, y=y)


def parting(a, b):
    found = Alignment(a, b).parting
    return found and (found.b.turn, found.cause)


def test_the_diff_of_two_runs_names_the_planted_step(runs, droidagent, tmp_path):
    code, output = droidagent("diff", runs.good, runs.moved, "-o", tmp_path)
    assert code == 1
    assert output.splitlines()[:4] == [
        "Unplugged-0 (success -> error): errored in B",
        "Wifi-0 (success -> failure): they part at step 3: the action differed first",
        "  A:       Tap “Internet”",
        "  B:       Tap “Airplane mode”",
    ]
    assert "1 parted, 2 alike, 1 not compared" in output
    with Image.open(tmp_path / "Wifi-0.png") as image:
        colours = {colour for _, colour in image.getcolors(2**20)}
    assert TOUCH in colours
    assert CHANGED not in colours  # the screens are equal before the tap, and wholly unlike after


def test_two_episodes_are_compared_as_two_runs_are(runs, droidagent, tmp_path):
    a, b = (next(run.glob("episodes/Wifi*")) for run in (runs.good, runs.planted))
    code, output = droidagent("diff", a, b, "-o", tmp_path)
    assert (code, output.splitlines()[0]) == (
        1,
        "Wifi: they part at step 3: the action differed first",
    )
    assert (tmp_path / "diff.png").exists()
    assert droidagent("diff", a, a, "-o", tmp_path)[0] == 0


def test_runs_are_alike_or_cannot_be_compared(runs, droidagent, make_run, tmp_path):
    assert droidagent("diff", runs.good, runs.good, "-o", tmp_path / "a")[0] == 0
    code, output = droidagent(
        "diff", runs.good, make_run("other", {"X": "s"}), "-o", tmp_path / "b"
    )
    assert code == 3
    assert "X-0: only in B" in output
    pruned = shutil.copytree(runs.good, tmp_path / "p", ignore=shutil.ignore_patterns("episodes"))
    code, output = droidagent("diff", runs.good, pruned, "-o", tmp_path / "c")
    assert code == 3
    assert "the folder of Wifi-0 is missing" in output


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("droidrun*/*f9e9cbb9", "droidrun*/*ff0aa20c", "at step 2: the screen differed first"),
        ("droidrun*/*03c47982", "droidrun*/*0704f99c", "at step 2: the action differed first"),
        ("appagent*/*11-27-21", "appagent*/*11-29-05", "at step 1: the screen differed first"),
    ],
)
def test_real_trajectories(captures, droidagent, tmp_path, first, second, expected):
    """Calendars with other events; taps on other days; launchers with other notifications."""
    a, b = (next(captures.glob(pattern)) for pattern in (first, second))
    code, output = droidagent("diff", a, b, "-o", tmp_path / "diff.png")
    assert code == 1
    assert expected in output


def test_two_images_differ_only_below_the_status_bar(droidagent, tmp_path):
    images = {"a": [], "clock": [(10, 10, 60, 30)], "b": [(10, 10, 60, 30), (40, 300, 90, 320)]}
    for name, boxes in images.items():
        (tmp_path / f"{name}.png").write_bytes(picture(*boxes))
    a, out = tmp_path / "a.png", tmp_path / "out.png"
    assert droidagent("diff", a, tmp_path / "clock.png", "-o", out)[0] == 0
    code, output = droidagent("diff", a, tmp_path / "b.png", "-o", out)
    assert code == 1
    assert "differ in 1 area\n  Area:    (40, 300) to (90, 320)" in output
    with Image.open(out) as image:
        assert CHANGED in {colour for _, colour in image.getcolors(2**20)}


def test_bad_input_is_refused(droidagent, make_run, tmp_path):
    run, image, fake = make_run("run", {}), tmp_path / "a.png", tmp_path / "fake.png"
    image.write_bytes(picture())
    fake.write_text("no picture")
    for arguments, message in {
        (run, image): "Give two of a kind",
        (run / "run.json", run): "A baseline holds no screens",
        (run, tmp_path / "gone"): "no such file or folder",
        (image, fake, "-o", tmp_path): "cannot identify image file",
        (image, image, "-o", image): "would be overwritten",
        (run, run, "-o", image): "has to be a folder",
    }.items():
        code, output = droidagent("diff", *arguments)
        assert (code, message in output) == (2, True), output


@pytest.mark.parametrize("seed", range(10))
def test_changed_areas_hold_every_changed_pixel(seed):
    rng = random.Random(seed)
    corners = [(rng.randrange(340), rng.randrange(50, 780)) for _ in range(rng.randint(1, 6))]
    boxes = [Bounds(x, y, x + rng.randint(1, 20), y + rng.randint(1, 20)) for x, y in corners]
    areas = compare(Screen(screenshot=picture()), Screen(screenshot=picture(*boxes))).areas
    assert 1 <= len(areas) <= len(boxes)
    assert all(any(box.clip(area) == box for area in areas) for box in boxes)


def test_clocks_carets_and_compression_do_not_count():
    home = {"resource_id": "launcher:id/date", "package": "com.android.launcher3"}
    monday, sunday = screen("Mon", shot=picture((9, 110, 99, 130)), **home), screen("Sun", **home)
    sunday.screenshot = picture()
    assert not compare(monday, sunday)
    assert not compare(*(screen(time, resource_id="a:id/clock") for time in ("9:41", "9:42")))
    assert not compare(screen("A", shot=picture()), screen("A", shot=picture((50, 110, 52, 140))))
    png, jpeg = (picture((9, 110, 99, 130), form=form) for form in ("PNG", "JPEG"))
    assert not compare(Screen(screenshot=png), Screen(screenshot=jpeg))


def test_the_time_of_an_event_a_switch_and_a_canvas_do_count():
    change = compare(*(screen(time, resource_id="a:id/start_time") for time in ("9:41", "9:42")))
    assert (change.gone, change.new, change.areas) == (["9:41"], ["9:42"], [(0, 100, 360, 200)])
    off, on = (screen("Wi-Fi", checkable=True, checked=state) for state in (False, True))
    assert compare(off, on).new == ["Wi-Fi (on)"]
    assert compare(screen("A", shot=picture()), screen("A", shot=picture((50, 110, 80, 140))))


def test_a_screen_that_differs_first_is_told_from_an_action():
    menu, other, move = screen("A", "B"), screen("C"), tap(50, 150)
    usual = episode(menu, move, other, DONE, other)
    assert parting(usual, episode(menu, move, screen("Rate us"), DONE, other)) == (2, "screen")
    assert parting(usual, episode(menu, tap(50, 250), other, DONE, other)) == (1, "action")
    assert parting(usual, episode(menu, move, other)) == (2, "action")
    ended_otherwise = Alignment(usual, episode(menu, move, other, DONE, menu))
    assert str(ended_otherwise.parting) == "on the last screen: the screen differed first"


def test_touches_on_one_control_are_one_action_unless_they_lead_apart():
    menu, low, high = screen("Volume"), screen("10%"), screen("90%")
    by_index = episode(menu, Action("click", index=0), low)
    assert parting(by_index, episode(menu, tap(20, 110), low)) is None
    assert parting(by_index, episode(menu, tap(340, 110), high)) == (1, "action")


def test_a_detour_rejoins():
    menu, wrong, right = screen("A", "B"), screen("Wrong"), screen("Right")
    direct = episode(menu, tap(9, 150), right, DONE, right)
    back = Action("navigate_back")
    detour = episode(menu, tap(9, 250), wrong, back, menu, tap(9, 150), right, DONE, right)
    turns = [(pair.a and pair.a.turn, pair.b.turn) for pair in Alignment(direct, detour).pairs]
    assert turns == [(None, 1), (None, 2), (1, 3), (2, 4), (3, 5)]


def test_episodes_that_only_one_run_has_take_one_line(droidagent, make_run, tmp_path):
    many = make_run("main/run", dict.fromkeys("ABCDEF", "eeeee"))
    few = make_run("pr/run", dict.fromkeys("ABCDEF", "e"))
    lines = droidagent("diff", many, few, "-o", tmp_path / "out")[1].splitlines()
    assert lines[6:8] == [
        "A-1, A-2, A-3 and 21 more: only in A",
        "0 parted, 0 alike, 30 not compared",
    ]
    assert "main/run and pr/run" in (tmp_path / "out" / "index.html").read_text("utf-8")


def test_the_cards_of_a_pair_agree_with_its_parting_and_hold_each_step_once():
    menu, wrong, right = screen("A", "B"), screen("Wrong"), screen("Right")
    direct = episode(menu, tap(9, 150), right, DONE, right)
    early = episode(menu, DONE, menu)
    back = Action("navigate_back")
    detour = episode(menu, tap(9, 250), wrong, back, menu, tap(9, 150), right, DONE, right)
    for a, b in itertools.permutations([direct, early, detour], 2):
        alignment = Alignment(a, b)
        pairs = list(cards(alignment))
        assert pairs[alignment.parting.index] == alignment.evidence[0]
        assert [pair.a.index for pair in pairs if pair.a] == list(range(len(a.screens)))
        assert [pair.b.index for pair in pairs if pair.b] == list(range(len(b.screens)))


def test_a_change_is_marked_and_another_screen_is_not():
    def marks(a, b):
        return len(marks_of(Alignment(episode(a), episode(b)).pairs[0]))

    assert marks(screen("A", "B", "C"), screen("A", "X", "C")) == 1
    assert marks(screen("A", "B", "C"), screen("X", "Y", "Z")) == 0
    specks = [(100 * x, 100 * y, 100 * x + 9, 100 * y + 9) for x in range(3) for y in range(1, 6)]
    blank = Screen(screenshot=picture())
    assert marks(blank, Screen(screenshot=picture(*specks[:2]))) == 2
    assert marks(blank, Screen(screenshot=picture(*specks))) == 0
    assert marks(blank, Screen(screenshot=picture((0, 60, 360, 800)))) == 0
