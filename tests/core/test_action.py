import random
from dataclasses import fields
from decimal import Decimal

import numpy as np
import pytest

from pytest_droidagent import Action, InvalidAction
from pytest_droidagent.core.action import ACTION_TYPES, MAX_TEXT_LENGTH
from pytest_droidagent.core.files import to_json
from pytest_droidagent.storage.episodes import read_episode


def test_values_are_coerced_as_android_world_does():
    reply = {"action_type": "input_text", "index": "3", "text": 42, "x": None}
    assert Action.parse(reply) == Action("input_text", index=3, text="42")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "expected an Action or a dict"),
        ({}, "no action_type"),
        ({"action_type": "clik"}, "Did you mean click"),
        ({"action_type": "click"}, "needs an index, or x and y"),
        ({"action_type": "click", "indx": 1}, "Did you mean index"),
        ({"action_type": "click", "index": "first"}, "must be a number"),
        ({"action_type": "click", "index": 1, "x": 1, "y": 1}, "not both"),
        ({"action_type": "click", "x": 1}, "go together"),
        ({"action_type": "click", "x": float("inf"), "y": 1}, "must be a number"),
        ({"action_type": "scroll", "direction": "sideways"}, "must be one of"),
        ({"action_type": "open_app"}, "needs app_name"),
        (Action("fly"), "unknown action_type"),
        (Action("drag", 1), "needs to_index, or to_x and to_y"),
        (Action("drag", to_index=1), "needs an index, or x and y"),
        (Action("drag", 1, to_x=1), "to_x and to_y go together"),
        (Action("drag", 1, to_index=2, to_x=1, to_y=1), "not both"),
        (Action("key"), "needs keycode"),
        (Action("key", keycode="DELL"), "no key 'DELL'. Did you mean DEL"),
        (Action("key", keycode="DEL; reboot"), "no key"),
        (Action("key", keycode="0"), "no key with the number 0"),
        (Action("wait", seconds=61), "from 0 to 60"),
        (Action("wait", seconds=-1), "from 0 to 60"),
        (Action("status", goal_status="in progress"), "must be complete or infeasible"),
        (Action("input_text", text=""), "needs text"),
        (Action("input_text", text="a\ud800"), "half a surrogate pair"),
        (Action("click", 1, seconds=2), "click cannot use seconds"),
        (Action("click", 1, text="OK"), "click cannot use text"),
        (Action("keyboard_enter", keycode="DEL"), "cannot use keycode: it takes no field"),
        (Action("navigate_back", 0), "cannot use index"),
    ],
)
def test_an_invalid_action_names_its_fault(reply, cause):
    with pytest.raises(InvalidAction, match=cause):
        Action.parse(reply)


@pytest.mark.parametrize(
    ("given", "meant"),
    [("Infeasible", "infeasible"), ("failed", "infeasible"), ("task_complete", "complete")],
)
def test_a_goal_status_is_read_for_what_it_means(given, meant):
    assert Action.parse(Action("status", goal_status=given)).goal_status == meant


@pytest.mark.parametrize(
    ("given", "meant"),
    [("67", "DEL"), ("keycode_7", "7"), (7, "0"), (187, "APP_SWITCH"), (304, "DEMO_APP_4")],
)
def test_a_key_is_given_by_name_or_number(given, meant):
    assert Action.parse({"action_type": "key", "keycode": given}).keycode == f"KEYCODE_{meant}"


def test_a_model_may_fill_the_unused_fields_with_blanks():
    blanks = {"text": "", "direction": "", "keycode": "", "goal_status": "", "clear_text": False}
    assert Action.parse({"action_type": "click", "index": 0, **blanks}).index == 0


def test_pixels_are_whole_and_shares_are_kept():
    assert (
        Action.parse(Action("click", x=540.5, y="7.9")).to_dict()
        == Action("click", x=540, y=7).to_dict()
    )
    assert Action.parse(Action("click", x=0.5, y=1.0)) == Action("click", x=0.5, y=1)


def test_any_reply_is_an_action_or_invalid():
    rng, valid = random.Random(3), 0
    keys = ["index", "x", "y", "text", "direction", "app_name", "clear_text", 7]
    keys += ["to_index", "to_x", "to_y", "seconds", "keycode", "goal_status"]
    values = [None, 1, -1.5, 0.5, "2", "up", "\ud800", [], {}, True, float("nan"), b"x"]
    for _ in range(2000):
        reply = {rng.choice(keys): rng.choice(values) for _ in range(rng.randrange(3))}
        try:
            action = Action.parse({"action_type": rng.choice(list(ACTION_TYPES)), **reply})
        except InvalidAction:
            continue
        valid += 1
        assert Action.parse(action.to_dict()) == action
    assert valid > 200


UNSTORABLE = {
    "a huge number": 10**5000,
    "a huge negative number": -(10**5000),
    "a list of one": [10**5000],
    "a dict of one": {"a": {10**5000: 1}},
    "infinity": float("inf"),
    "nan": float("nan"),
    "a signalling nan": Decimal("sNaN"),
    "an array": np.arange(3),
    "a huge text": "9" * (MAX_TEXT_LENGTH + 1),
}


@pytest.mark.parametrize("value", UNSTORABLE.values(), ids=UNSTORABLE)
def test_what_cannot_be_stored_is_invalid_anywhere_with_a_short_message(value):
    replies = [value]
    for field in fields(Action):
        replies.append({"action_type": "wait", field.name: value})
        replies.append(Action(**{"action_type": "wait", field.name: value}))
    if isinstance(value, int | str):
        replies.append({"action_type": "wait", value: 1})
    for reply in replies:
        with pytest.raises(InvalidAction) as caught:
            Action.parse(reply)
        assert len(to_json(str(caught.value))) < 200


def test_an_action_with_a_huge_number_can_be_printed():
    assert repr(Action("click", index=10**5000)).startswith("click(index=<int")


HUGE_AGENT = """
class Agent:
    def __init__(self):
        self.replies = [
            {"action_type": "click", "index": 10**5000},
            {"action_type": "click", "x": 1e308, "y": 1},
            {"action_type": "answer", "text": 10**5000},
            {"action_type": "cl\\ud800ck"},
            [10**5000],
        ]

    def step(self, goal, screen):
        if not self.replies:
            raise ValueError(10**5000)
        return self.replies.pop(0)
"""


def test_an_episode_of_unstorable_actions_is_stored(project):
    project.write("huge.py", HUGE_AGENT)
    result = project.run(
        "--droid-tasks=SystemWifiTurnOn", "--droid-agent=huge:Agent", "--junitxml=junit.xml"
    )
    result.assert_outcomes(failed=1)
    (line,) = project.metrics()
    episode = read_episode(project.last_run / line["trace"])
    assert episode.steps[0].error == "index is a number of over 100 digits"
    assert [bool(step.error) for step in episode.steps] == [True] * 5
    assert (episode.outcome, episode.ending) == ("failure", "raised")
    assert episode.error.startswith("ValueError")
