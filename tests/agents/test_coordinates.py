"""Agents whose coordinates are no pixels."""

import json
import random

import pytest

from pytest_droidagent import Action, Element, InvalidAction, Screen
from pytest_droidagent.core.coordinates import Scale
from pytest_droidagent.core.element import Bounds

SCREEN = Screen([Element(Bounds(0, 0, 1080, 2400))])
AGENTS = """
class Pixels:
    size = (1080, 2400)

    def __init__(self):
        self.route = ["Settings", "Network & internet", "Internet", "Wi-Fi"]

    def step(self, goal, screen):
        element = screen.find(text=self.route.pop(0)) if self.route else None
        if element is None:
            return {"action_type": "status", "text": "It is on."}
        x, y = element.bounds.center
        width, height = self.size
        return {"action_type": "click", "x": x * width / 1080, "y": y * height / 2400}


class GivesUp(Pixels):
    def __init__(self):
        self.route = ["Settings", "Search settings"]


class Thousandths(Pixels):
    size = (1000, 1000)


class Shares(Pixels):
    size = (1, 1)


class Resized(Pixels):
    size = (540, 1200)
    coordinates = "540x1200"


class Listing(Pixels):
    coordinates = [(1, 2)]


class Shrunken:
    def __init__(self):
        self.places = [(100, 1100), (300, 1150), (500, 1190)]

    def step(self, goal, screen):
        x, y = self.places.pop()
        return {"action_type": "click", "x": x, "y": y}
"""


def play(project, agent, *options):
    project.write("agents.py", AGENTS)
    result = project.run("--droid-tasks=SystemWifiTurnOn", f"--droid-agent={agent}", *options)
    (line,) = project.metrics()
    episode = json.loads((project.last_run / line["trace"] / "episode.json").read_bytes())
    return episode, result.stdout.str()


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("agents:Thousandths", ["--droid-coordinates=1000"]),
        ("agents:Shares", ["-o", "droid_coordinates=1"]),
        ("agents:Resized", ["--droid-coordinates=1000"]),
        ("agents:Listing", []),
    ],
)
def test_each_scale_gives_the_same_steps_in_pixels(project, agent, options):
    episode, _ = play(project, agent, *options)
    assert episode["reward"] == 1
    assert json.dumps(episode["steps"][0]["action"]) == (
        '{"action_type": "click", "x": 171, "y": 1801}'
    )
    assert episode["answer"] == "It is on."


@pytest.mark.parametrize(
    ("agent", "remedy"),
    [
        ("agents:Thousandths", "pass --droid-coordinates 1000."),
        ("agents:Shares", "pass --droid-coordinates 1]"),
        ("agents:Shrunken", "--droid-coordinates WIDTHxHEIGHT"),
    ],
)
def test_a_failure_says_that_the_taps_look_unscaled(project, agent, remedy):
    _, output = play(project, agent)
    assert remedy in output


def test_a_failure_in_pixels_gets_no_such_hint(project):
    episode, output = play(project, "agents:GivesUp")
    assert episode["reward"] == 0
    assert "--droid-coordinates" not in output


def test_a_bad_scale_is_a_usage_error(project):
    result = project.run("--droid-coordinates=0-1000")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*--droid-coordinates: expected 1, 1000, WIDTHxHEIGHT*"])


@pytest.mark.parametrize("spelling", ["540x1200", " 540 X 1200 ", (540, 1200)])
def test_a_size_has_several_spellings(spelling):
    assert Scale.parse(spelling) == Scale((540, 1200))


@pytest.mark.parametrize("value", [0, -1, "", "540x", "0x5", 0.5, True, (1, 2, 3)])
def test_what_is_no_scale_is_refused(value):
    with pytest.raises(ValueError, match="expected 1, 1000"):
        Scale.parse(value)


def test_every_place_on_a_scale_is_on_the_screen_and_none_beyond_it():
    rng = random.Random(1)
    for scale in map(Scale.parse, [1, 1.0, 1000, "1092x2408"]):
        right, bottom = scale.size
        drag = scale.to_pixels(Action("drag", x=0, y=0, to_x=right, to_y=bottom), SCREEN)
        assert (drag.point(SCREEN), drag.end_point(SCREEN)) == ((0, 0), (1079, 2399))
        for _ in range(100):
            x = rng.randrange(1080)
            y = rng.randrange(2400)
            assert scale.pixel(x * right / 1080, y * bottom / 2400, SCREEN) == (x, y)
        with pytest.raises(InvalidAction, match="off the screen"):
            scale.pixel(right + 1, 0, SCREEN)
