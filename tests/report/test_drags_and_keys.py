"""How drags, keys and durations are compared, captioned and told to the verifier."""

import pytest

from pytest_droidagent import Action, Element, Episode, Screen
from pytest_droidagent.core.element import Bounds
from pytest_droidagent.core.episode import Step
from pytest_droidagent.report.alignment import Alignment
from pytest_droidagent.report.moments import CaptionedMoment
from pytest_droidagent.states.llamatouch.baselines import exact_match
from pytest_droidagent.verify.questions import ACTIONS, questions
from pytest_droidagent.verify.trace import Trace


def screen(title="Files"):
    note = Element(Bounds(0, 200, 1000, 400), text="Note", clickable=True)
    folder = Element(Bounds(0, 800, 1000, 1000), text="Folder", clickable=True)
    return Screen([Element(Bounds(0, 0, 1000, 2000), text=title), note, folder])


def played(action, then="Files"):
    return Episode("Task", screens=[screen(), screen(then)], steps=[Step(1, action)])


def drag(to_x, to_y):
    return Action("drag", x=500, y=300, to_x=to_x, to_y=to_y)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (drag(500, 900), drag(510, 905), True),
        (drag(500, 900), Action("drag", 1, to_index=2, seconds=1), True),
        (drag(500, 900), drag(500, 1500), False),
        (Action("key", keycode="KEYCODE_BACK"), Action("navigate_back"), True),
        (Action("key", keycode="KEYCODE_TAB"), Action("key", keycode="KEYCODE_DEL"), False),
        (Action("wait", seconds=5), Action("wait"), False),
    ],
    ids=repr,
)
def test_episodes_part_only_at_actions_that_differ(one, other, same):
    assert (Alignment(played(one), played(other)).parting is None) == same


def test_drags_to_two_places_of_one_control_differ_if_their_effects_do():
    parting = Alignment(played(drag(100, 900), "Dim"), played(drag(900, 900), "Bright")).parting
    assert str(parting) == "at step 1: the action differed first"


@pytest.mark.parametrize(
    ("action", "caption"),
    [
        (drag(700, 900), "Drag from (500, 300) to (700, 900)"),
        (Action("drag", x=1, y=2, to_index=2, seconds=2), "Drag from (1, 2) to “Folder” for 2 s"),
        (Action("key", keycode="KEYCODE_DEL"), "Press the key DEL"),
        (Action("wait", seconds=2.5), "Wait for 2.5 s"),
        (Action("input_text", clear_text=True), "Clear the field"),
    ],
)
def test_captions(action, caption):
    assert CaptionedMoment.all_of(played(action))[0].caption == caption


def test_a_drags_arrow_joins_its_ends():
    moment = CaptionedMoment.all_of(played(drag(900, 700)))[0]
    assert moment.arrow == ((500, 300), (900, 700))
    assert sorted(moment.arrowhead) == [(800, 700), (900, 600)]


def test_the_verifier_is_told_both_ends_of_a_drag(tmp_path):
    (question,) = questions(Trace(played(drag(500, 900)), tmp_path), ACTIONS)
    assert question.checked
    assert question.action == (
        "drag from 50% across and 15% down (on 'Note') to 50% across and 45% down (on 'Folder')"
    )


def test_a_drag_matches_a_scroll_along_the_same_axis():
    scroll = played(Action("scroll", direction="up"))
    assert exact_match(scroll, played(drag(500, 900)))
    assert not exact_match(scroll, played(drag(900, 300)))
