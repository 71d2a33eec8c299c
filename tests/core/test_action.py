import random

import pytest

from pytest_droidagent import Action, InvalidAction
from pytest_droidagent.core.action import ACTION_TYPES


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
    ],
)
def test_an_invalid_action_names_its_fault(reply, cause):
    with pytest.raises(InvalidAction, match=cause):
        Action.parse(reply)


def test_any_reply_is_an_action_or_invalid():
    rng, valid = random.Random(3), 0
    keys = ["index", "x", "y", "text", "direction", "app_name", "clear_text", 7]
    values = [None, 1, -1.5, "2", "up", "\ud800", [], {}, True, float("nan"), b"x"]
    for _ in range(2000):
        reply = {rng.choice(keys): rng.choice(values) for _ in range(rng.randrange(3))}
        try:
            action = Action.parse({"action_type": rng.choice(list(ACTION_TYPES)), **reply})
        except InvalidAction:
            continue
        valid += 1
        assert Action.parse(action.to_dict()) == action
    assert valid > 200
