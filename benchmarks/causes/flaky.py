"""A flaky agent, the bugs that are planted in it, and the test that plays each of them.

The agent follows a task's solution with taps that are a few pixels off, and now and then waits or
taps on nothing. An ordinary failure is one slip at a random step. Once it is lost, it gives up,
claims to be done, or waits until its steps run out.
"""

import os
from random import Random

import pytest

from pytest_droidagent import Action
from pytest_droidagent.agents.scripted import Scripted

BUGS = ("crash", "unscaled", "reversed", "dropped", "early")
SLIPS = ("wrong tap", "typo", "back", "skip", "give up", "no action", "scroll")
#: The instances that the baseline plays. The candidate plays the first of them, or a further one.
BASELINE_TRIALS = (0, 1, 2)
CANDIDATE_TRIALS = (0, 3)
#: The instances on which each condition is played. The slips are drawn anew for each.
TRIALS = {
    "good": BASELINE_TRIALS,
    "slip before": BASELINE_TRIALS,
    "slip": CANDIDATE_TRIALS,
    "slip again": CANDIDATE_TRIALS,
    **dict.fromkeys(BUGS, CANDIDATE_TRIALS),
}

DONE = {"action_type": "status", "goal_status": "complete"}
GIVE_UP = {"action_type": "status", "goal_status": "infeasible"}
WAIT = {"action_type": "wait", "seconds": 0.01}
OPPOSITE = {"down": "up", "right": "left"}


class Flaky:
    def __init__(self, moves, condition, rng):
        self.condition = condition
        self.rng = rng
        self.slip = slip_of(condition, rng)
        self.slip_at = rng.randrange(1, len(moves))
        if self.slip == "skip":
            del moves[self.slip_at]
        if condition == "early":
            del moves[self.slip_at :]
        self.solution = Scripted(moves)
        self.done = 0
        self.spare_steps = 1
        self.when_lost = rng.choice([GIVE_UP, DONE, WAIT])
        self.is_lost = False
        self.shrinks = rng.random() < 0.5

    def step(self, goal, screen):
        if self.is_lost:
            return self.when_lost
        if self.spare_steps and self.done and self.rng.random() < 0.1:
            self.spare_steps -= 1
            return self.rng.choice([WAIT, {"action_type": "click", "x": 540, "y": 40}])
        try:
            action = Action.parse(self.solution.step(goal, screen)).to_dict()
        except LookupError:
            action = {"direction": "up"}
        if action.get("direction") in OPPOSITE.values():  # it searches only one way
            self.is_lost = True
            return self.when_lost
        if self.slip and self.done >= self.slip_at:
            action = self.slipped(action, screen)
        self.done += 1
        if "index" in action and "direction" not in action:
            x, y = screen.elements[action.pop("index")].bounds.center
            action |= {"x": x + self.rng.randint(-8, 8), "y": y + self.rng.randint(-8, 8)}
        return self.with_bug(action, screen)

    def slipped(self, action, screen):
        if self.slip == "typo" and "text" not in action:
            return action
        slip, self.slip = self.slip, None
        others = [each.index for each in screen.elements if each.label]
        slipped = {
            "wrong tap": {"action_type": "click", "index": self.rng.choice(others)},
            "typo": action | {"text": "7" + action.get("text", "")[1:]},
            "back": {"action_type": "navigate_back"},
            "skip": action,
            "give up": GIVE_UP,
            "no action": {"action_type": "think"},
            "scroll": {"action_type": "scroll", "direction": "down"},
        }
        return slipped[slip]

    def with_bug(self, action, screen):
        if self.condition == "crash" and self.done > self.slip_at:
            return {}[f"reply {self.done}"]
        if self.condition == "unscaled" and "x" in action:
            width, height = screen.size
            across, down = (0.5, 0.5) if self.shrinks else (1000 / width, 1000 / height)
            return action | {"x": int(action["x"] * across), "y": int(action["y"] * down)}
        if self.condition == "reversed" and "direction" in action:
            return action | {"direction": OPPOSITE[action["direction"]]}
        if self.condition == "dropped" and "text" in action:
            text = action["text"]
            return action | {"text": text[: self.rng.randrange(1, len(text))]}
        return action


def luck(seed, task, trial, condition):
    return Random(f"{seed} {task} {trial} {condition}")


def slip_of(condition, rng):
    return rng.choice(SLIPS) if condition.startswith("slip") else None


@pytest.mark.parametrize("condition", TRIALS)
def test_agent(android_task, emulator, condition):
    moves = list(android_task.solution())
    rng = luck(os.environ["CAUSES_SEED"], android_task.name, android_task.trial, condition)
    assert emulator.run(Flaky(moves, condition, rng), android_task).success
