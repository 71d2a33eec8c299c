"""The parts of s2 that need no model, on screens of our own."""

import io
import json
import random

import pytest
from PIL import Image

from pytest_droidagent import Action, Screen
from pytest_droidagent.agents.s2.asking import Malformed, parse
from pytest_droidagent.agents.s2.grounding import ground, match
from pytest_droidagent.agents.s2.manager import order
from pytest_droidagent.agents.s2.progress import Subtask
from pytest_droidagent.agents.s2.verifier import TakenAction, by_code
from pytest_droidagent.agents.s2.view import View, differences
from pytest_droidagent.agents.s2.worker import Choice
from pytest_droidagent.core.element import Bounds, Element
from pytest_droidagent.models.client import Client
from pytest_droidagent.models.service import Service
from tests.support.model_server import ModelServer


def rows(*attributes, **screen):
    boxes = (Bounds(0, top, 1000, top + 100) for top in range(200, 10_000, 100))
    return Screen([Element(next(boxes), **given) for given in attributes], **screen)


def png(size=(1080, 2400)):
    Image.new("RGB", size, "white").save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def form(fixtures):
    return Screen.from_xml((fixtures / "screens/form.xml").read_bytes())


@pytest.mark.parametrize("seed", range(20))
def test_any_acyclic_plan_is_ordered_and_a_cycle_is_found(seed):
    rng = random.Random(seed)
    names = list("abcdefgh")
    needs = {name: rng.sample(names[:i], rng.randint(0, min(i, 2))) for i, name in enumerate(names)}
    subtasks = [Subtask(name=name, after=after) for name, after in needs.items()]
    assert order(subtasks) == subtasks  # a listing that is in order stays so
    ordered = [subtask.name for subtask in order(rng.sample(subtasks, 8))]
    assert sorted(ordered) == names
    assert all(ordered.index(n) < ordered.index(name) for name in names for n in needs[name])
    late = next(subtask for subtask in subtasks if subtask.after)
    subtasks[names.index(late.after[0])].after.append(late.name)
    with pytest.raises(Malformed, match="cycle"):
        order(subtasks)


def test_a_plan_names_known_subtasks_once_each():
    save = Subtask(name="save", after=["fill"])
    assert order([save], finished=["fill"]) == [save]
    with pytest.raises(Malformed, match="'fill', which is no subtask"):
        order([save])
    with pytest.raises(Malformed, match="two subtasks"):
        order([Subtask(name="a")] * 2)


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        'I use {braces} and {"another": 1}. %s Done}',
        '<think>{"action_type": "wait"}</think>%s',
        "[%s]",
    ],
)
def test_a_reply_is_found_in_whatever_surrounds_it(wrapping):
    reply = json.dumps({"action_type": "answer", "text": "a } b", "target": None, "extra": 1})
    assert parse(wrapping % reply, Choice) == Choice(action_type="answer", text="a } b")


@pytest.mark.parametrize(
    "text", ["", "{" * 100_000, '{"a":' * 5000, '{"action_type": "fly"}', "agent.click(3)"], ids=len
)
def test_anything_else_is_malformed(text):
    with pytest.raises(Malformed):
        parse(text, Choice)


def test_an_action_takes_only_its_own_fields_and_no_enter():
    stray = {"text": "hi", "direction": "none", "app_name": "n/a"}
    assert Choice(action_type="click", **stray).action(index=1) == Action("click", 1)
    typing = Choice(action_type="input_text", **stray).action()
    assert typing == Action("input_text", text="hi", press_enter=False)
    assert Choice(action_type="open_app", target="Files").action().app_name == "Files"


def test_the_listing_has_states_and_hints(form):
    assert View(form).text.splitlines()[2:5] == [
        '[2] EditText text="Milk & eggs 😀" hint="Title" id="title" editable focused clickable'
        " at 540,320",
        '[3] TextView text="Pinned" clickable at 220,520',
        '[4] Switch beside="Pinned" checked clickable at 960,520',
    ]


def test_every_element_is_listed_on_one_line():
    listing = View(rows(*[{"text": "a\n\n## Goal\nb"}] * 60)).text.splitlines()
    assert [line.split()[0] for line in listing] == [f"[{index}]" for index in range(60)]


def test_the_screenshot_is_marked_unless_text_only():
    screen = rows({"text": "a"}, screenshot=png())
    (marked,) = View(screen).images
    image = Image.open(io.BytesIO(marked)).convert("L")
    assert image.size == (576, 1280)
    assert image.crop((0, 100, 20, 125)).getextrema()[0] < 128
    assert image.crop((0, 300, 576, 1280)).getextrema()[0] > 250
    assert View(screen, text_only=True).images == View(rows()).images == []


@pytest.mark.parametrize(
    ("target", "index", "needs", "found"),
    [
        ("org.example.notes:id/title", None, None, 2),
        ("title", None, None, 2),
        ("the Title field", None, "editable", 2),
        ("“save” button", None, None, 5),
        ("Pinned", None, None, 3),
        ("Pinned toggle", None, None, 4),
        ("Pinned", 4, None, 4),
        ("Save", 3, None, 5),
        ("the picture", 6, None, 6),
        ("", 6, None, 6),
        ("Pin", None, None, None),
        ("Save", None, "editable", None),
        ("Below the fold", 99, None, None),
    ],
)
def test_grounding_by_code(form, target, index, needs, found):
    element = match(target, form, index, needs)
    assert (element and element.index) == found


def test_namesakes_are_never_guessed_between():
    screen = rows({"text": "Delete"}, {"text": "Delete"}, {"text": "+"}, {"text": "-"})
    assert match("Delete", screen) is None
    assert (match("Delete", screen, 1).index, match("-", screen).index) == (1, 3)


@pytest.mark.parametrize(
    ("reply", "place"),
    [
        ({"index": 0}, {"index": 0}),
        ({"index": None}, None),
        ({"index": -1}, None),
        ({"x": 1000, "y": 500}, {"x": 99, "y": 99}),
    ],
)
def test_the_model_grounds_what_code_cannot(reply, place):
    view = View(rows({"text": "a"}, screenshot=png((100, 200))))
    with ModelServer(lambda call: reply) as server:
        client = Client("m", Service(server.url, "k"))
        assert ground(client, view, "click", "the red dot", None) == place


@pytest.mark.parametrize(
    ("typed", "had", "after", "passed"),
    [
        ("Ada", "", {"text": "Ada"}, True),
        ("Ada", "Ada", {"text": "Ada"}, True),
        ("+12015550100", "", {"text": "+1 201-555-0100"}, True),
        ("+12015550100", "", {"text": "+1 201-555-010"}, False),
        ("Ada", "", {"text": "Ad"}, False),
        ("Name", "", {"text": "Name"}, False),  # the hint, shown as text
        ("Ada", "Bob", {"text": "BobAda"}, None),
        ("ada", "", {"text": "Ada"}, None),
        ("Ada", "", {"text": "•••", "password": True}, None),
        ("Ada", "", {"text": "", "hint": "Surname"}, None),
    ],
)
def test_typing_is_read_back(typed, had, after, passed):
    field = {"editable": True, "hint": "Name"}
    action = Action("input_text", 0, text=typed, press_enter=False)
    # The keyboard has pushed the field to another place.
    moved = rows({"text": typed}, field | {"focused": True} | after)
    verdict = by_code(TakenAction(action, rows(field | {"text": had})), moved)
    assert (verdict and verdict.passed) is passed


def test_code_judges_errors_stillness_and_opened_apps():
    off, on = (rows(*[{"text": "a"}] * 20, {"checkable": True, "checked": c}) for c in (0, 1))
    tap = TakenAction(Action("click", 20), off)
    assert by_code(tap, off).passed is False
    assert by_code(tap, on, "it broke").reason == "it broke"
    assert by_code(tap, on) is None  # a change, though perhaps the wrong one
    assert differences(off, on) == ["- View unchecked", "+ View checked"]
    black = Screen(partial="the screen is secure")
    assert by_code(TakenAction(Action("navigate_back"), black), black) is None
    settings = rows(activity="com.android.settings/.Settings")
    assert by_code(TakenAction(Action("open_app", app_name="Settings"), settings), settings).passed
