"""What a cassette holds, and which requests it answers."""

import base64
import io
import json
import random
import re
from datetime import datetime

import pytest
from PIL import ImageDraw

from pytest_droidagent.core import hierarchy
from pytest_droidagent.core.episode import Key
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.models.calls import Answer, Call
from pytest_droidagent.models.cassette import Cassette, CassetteMiss, Exchange, Player, path_of
from pytest_droidagent.models.dialects import DIALECTS
from pytest_droidagent.models.times import AnyButTheTasks, ClocksAlone, Period

KEY = Key("builtin", "test_agent.py::test_agent", "SystemWifiTurnOn", 0)


def asking(content, **more):
    body = {"model": "m", "messages": [{"role": "user", "content": content}], **more}
    return Call("POST", "chat/completions", json.dumps(body).encode())


def encoded(image, kind="png"):
    image.save(data := io.BytesIO(), kind)
    return base64.b64encode(data.getvalue()).decode()


def showing(image, kind="png"):
    return asking([{"image_url": {"url": f"data:image/{kind};base64,{encoded(image, kind)}"}}])


@pytest.fixture
def recorded(tmp_path):
    """Gives the player of a cassette in which each call's answer is its number."""

    def record(*calls, ignored=()):
        answers = (Answer(200, b'{"n": %d}' % number) for number in range(len(calls)))
        exchanges = [Exchange.of(c, a, 1.5, None) for c, a in zip(calls, answers, strict=True)]
        Cassette(calls=exchanges).write(tmp_path / "cassette.json", KEY)
        return Player(tmp_path / "cassette.json", [re.compile(text) for text in ignored])

    return record


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("9:59", "10:00"),
        ("11:59\u202fAM", "12:00\u202fPM"),
        (r"'9:59\u202fAM'", r"'1:00\u202fPM'"),
        ("00:04.25", "00:05.10"),
        ("Sun, Oct 15", "Wed, Nov 1"),
        ("Sunday 15 October 2023", "Monday 1 January 2024"),
        ("2023-10-15T15:34:00", "2024-01-01T09:00:01"),
        ("Sun Oct 15 15:34:00 UTC", "Wed Nov  1 09:00:01 UTC"),
    ],
)
def test_a_clock_may_tick(recorded, then, now):
    player = recorded(asking(f"0. text={then}\n1. Settings"))
    assert player.play(asking(f"0. text={now}\n1. Settings")).response == {"n": 0}


def screen_with(**texts):
    nodes = "".join(
        f'<node text="{text}" resource-id="app:id/{name}" bounds="[0,0][9,9]"/>'
        for name, text in texts.items()
    )
    return Screen(hierarchy.parse(f"<hierarchy>{nodes}</hierarchy>".encode()))


def is_answered(player, text):
    try:
        player.play(asking(text))
    except CassetteMiss:
        return False
    return True


NOW = [Period(datetime(2023, 10, 15, 15, 34), seconds=60)]


@pytest.mark.parametrize(
    ("then", "now", "task", "answered"),
    [
        ("Wake me at 7:30 AM", "Wake me at 9:45 PM", "Wake me at 9:45 PM", False),
        ("Meet on Oct 20", "Meet on Oct 21", "Meet on Oct 21", False),
        ("due=2023-10-20", "due=2023-10-21", '{"due": "2023-10-21"}', False),
        ("Set 3:00 PM", "Set 3:34 PM", "Set 3:34 PM", False),  # though it is 3:34 PM now
        ("Set 3:34 PM. It is 1:00 PM", "Set 3:34 PM. It is 3:34 PM", "Set 3:34 PM", True),
        ("Set 7:30 AM. It is 1:00", "Set 7:30 AM. It is 2:00", "Set 7:30 AM", True),
        ("alarm 6:00 AM", "alarm 6:15 AM", "", False),  # on the screen
        ("saved 10:02", "saved 15:30", "", True),  # on the screen, stamped by the set-up
        ("stopwatch 00:01.10", "stopwatch 00:04.25", "", True),
    ],
)
def test_a_cassette_never_ignores_the_tasks_own_values(recorded, then, now, task, answered):
    player = recorded(asking(then))
    screen = screen_with(alarm="6:15\u202fAM", saved="15:30", stopwatch="00:04.25")
    player.is_clock = AnyButTheTasks(task, lambda: [screen], lambda: NOW)
    assert is_answered(player, now) == answered


@pytest.mark.parametrize(
    ("then", "now", "answered"),
    [
        ("Now: 2023-01-02 09:00:07", "Now: 2023-10-15 15:33:20", True),
        ("Mon, Jan 2, 9:00 AM", "Sun, Oct 15, 3:34 PM", True),
        ("clock 8:14", "clock 8:15", True),
        ("By default, use 9:00", "By default, use 10:00", False),
        ("By default, use 8:00", "By default, use 15:34", False),
        ("9:00 AM", "3:34 AM", False),
    ],
)
def test_a_stored_run_ignores_only_what_a_clock_showed(recorded, then, now, answered):
    player = recorded(asking(then))
    before = [Period(datetime(2023, 1, 2, 9, 1), seconds=60)]
    player.is_clock = ClocksAlone(lambda: [screen_with(clock="8:15")], before, lambda: NOW)
    assert is_answered(player, now) == answered


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_screenshot_may_differ_by_its_clocks_but_not_be_another_screen(recorded, device, kind):
    home, later = (device.observe().image for _ in range(2))
    draw = ImageDraw.Draw(later)
    draw.text((40, 30), "23:59", "red", font_size=60)
    draw.text((200, 400), "23:59", "red", font_size=150)
    player = recorded(showing(home, kind), showing(home, kind))
    assert player.play(showing(later, kind)).response == {"n": 0}
    device.launch("settings")
    with pytest.raises(CassetteMiss, match=r"text is the same, but image 1 differs in \d+ of 32"):
        player.play(showing(device.observe().image, kind))


def test_no_image_is_stored(recorded, device):
    image = device.observe().image.reduce(8)
    bare = encoded(image)
    wrapped = "data:image/png;base64," + base64.encodebytes(base64.b64decode(bare)).decode()
    calls = [showing(image), asking("look", images=[bare]), asking(f"see {wrapped}this")]
    text = recorded(*calls).path.read_text()
    assert text.count("<image 135x300 ") == 3
    assert not any(bare[start : start + 12] in text for start in range(0, len(bare) - 24, 12))
    drawn = Answer(200, json.dumps({"data": [{"b64_json": bare}]}).encode())
    assert bare[:20] not in Exchange.of(calls[1], drawn, 0, None).model_dump_json()


def test_a_miss_shows_the_lines_that_differ(recorded):
    lines = [f"rule {number}" for number in range(100)]
    player = recorded(asking("\n".join(lines), temperature=0))
    lines.insert(50, "a new rule")
    with pytest.raises(CassetteMiss) as raised:
        player.play(asking("\n".join(lines), temperature=1))
    changes = re.findall(r"^[-+][^-+].*", str(raised.value), re.MULTILINE)
    assert changes == [
        "+body.messages[0].content: a new rule",
        "-body.temperature = 0",
        "+body.temperature = 1",
    ]


def test_any_change_to_a_word_is_a_miss_that_shows_it(recorded):
    rng, words = random.Random(3), [f"word{number}" for number in range(400)]
    player = recorded(asking(" ".join(words)))
    for index in rng.sample(range(400), 25):
        with pytest.raises(CassetteMiss) as raised:
            player.play(asking(" ".join([*words[:index], "§", *words[index + 1 :]])))
        assert "§" in str(raised.value)


def test_repeats_are_answered_in_order_and_once(recorded):
    player = recorded(asking("a"), asking("b"), asking("a"))
    assert [player.play(asking(text)).response["n"] for text in "baa"] == [1, 0, 2]
    with pytest.raises(CassetteMiss, match=r"call 4 \(agent\) is one more than the 3"):
        player.play(asking("a"))


def test_what_is_ignored_may_differ(recorded, device):
    player = recorded(asking("battery 80%"), ignored=[r"\d+%"])
    assert player.play(asking("battery 79%")).response == {"n": 0}
    image = device.observe().image
    player = recorded(asking("a\nb"), showing(image), ignored=[".+"])
    assert player.play(asking("c\nd\ne")).response == {"n": 0}
    assert player.play(showing(image.rotate(90))).response == {"n": 1}


def test_items_never_share_a_file(tmp_path):
    variants = ["t[a/b]", "t[a-b]", "t[a b]", "t[../..]", "t" * 300, "t" * 301]
    paths = {path_of(tmp_path, KEY._replace(variant=variant)) for variant in variants}
    assert len(paths) == len(variants)
    assert {path.parents[2] for path in paths} == {tmp_path}


def test_the_first_format_still_plays(fixtures):
    exchange = Player(fixtures / "formats/cassette-1.json").play(asking("It is 9:00.\nWhat next?"))
    tokens = DIALECTS["openai"].tokens(exchange.answer)
    assert (tokens.input, exchange.seconds) == (100, 1.5)


def test_a_cassette_says_how_its_screens_were_seen(fixtures, tmp_path):
    assert Cassette.read(fixtures / "formats/cassette-1.json").observation == "adb"
    Cassette(calls=[], observation="resident").write(tmp_path / "cassette.json", KEY)
    assert Cassette.read(tmp_path / "cassette.json").observation == "resident"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade"),
        ('"seconds": 1.5', '"seconds": "soon"', r"damaged at calls\.0\.seconds"),
        ("1.52", "NaN", r"damaged at step_seconds\.0\.0"),
        ('"calls"', "<<<<<<< HEAD", "not valid JSON"),
    ],
)
def test_a_damaged_cassette_is_named(fixtures, tmp_path, old, new, message):
    text = (fixtures / "formats/cassette-1.json").read_text()
    (tmp_path / "bad.json").write_text(text.replace(old, new))
    with pytest.raises(UsageError, match=rf"bad\.json.*{message}"):
        Player(tmp_path / "bad.json")
