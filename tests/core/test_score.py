import random
from dataclasses import fields

import pytest

from pytest_droidagent import Action, Episode, Screen
from pytest_droidagent.core.episode import Step, Verification
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.score import Scoring


def episode(moves=4, **facts):
    steps = [Step(turn, Action("click", index=turn)) for turn in range(1, moves + 1)]
    steps.append(Step(moves + 1, Action("status")))
    screens = [Screen(activity=str(number)) for number in range(moves + 2)]
    facts = {"ending": "done", "reward": 1.0, "optimal_steps": 4, "max_steps": 10} | facts
    return Episode("Task", steps=steps, screens=screens, **facts)


def scored(episode, scoring=None):
    (scoring or Scoring()).apply(episode)
    return episode


def test_a_flawless_episode_scores_90_and_what_was_not_measured_is_none():
    result = scored(episode())
    assert result.score == 90
    assert result.components == {
        "goal": 50,
        "coverage": 20,
        "efficiency": 10,
        "validity": 5,
        "verifier": 5,
        "replans": None,
        "stalls": 0,
        "cost": None,
        "latency": 0,
    }


@pytest.mark.parametrize(
    ("facts", "term", "value"),
    [
        ({"moves": 8}, "efficiency", 5),
        ({"reward": 0.5}, "goal", 25),
        ({"reward": 0.5}, "efficiency", 0),
        ({"reward": 0.0}, "verifier", 0),
        ({"subtasks_planned": 4, "subtasks_finished": 1}, "coverage", 5),
        ({"replans": 3}, "replans", -3),
        ({"replans": 30}, "replans", -10),
        ({"tokens": 100_000}, "cost", 0),
        ({"tokens": 150_000}, "cost", -2.5),
        ({"tokens": 10**9}, "cost", -5),
        ({"steps_seen": False}, "validity", None),
    ],
)
def test_each_term(facts, term, value):
    assert scored(episode(**facts)).components[term] == value


def test_the_terms_that_come_from_steps():
    played = episode()
    played.steps[0].error, played.steps[0].seconds = "no such element", 450
    played.steps[1].verification = Verification("Did it open?", "no", False)
    played.steps[2].verification = Verification("Did it open?", "yes", True)
    played.screens[2] = played.screens[1]
    terms = scored(played).components
    assert [terms[name] for name in ("validity", "verifier", "latency")] == [4, 2.5, -2.5]
    assert terms["stalls"] == -2


def test_the_score_is_the_clamped_sum_under_any_weights():
    rng = random.Random(4)
    for _ in range(300):
        scoring = Scoring(**{field.name: rng.choice([0, 1, 60]) for field in fields(Scoring)})
        facts = {"reward": rng.random(), "tokens": rng.randrange(999), "replans": rng.randrange(99)}
        result = scored(episode(rng.randrange(9), **facts), scoring)
        total = sum(result.components.values())
        assert result.score == pytest.approx(min(100, max(0, total)), abs=0.01)


@pytest.mark.parametrize("pair", ["gaol=1", "goal", "goal=-1", "goal=nan", "goal=many"])
def test_a_bad_weight_is_refused(pair):
    with pytest.raises(UsageError, match="goal"):
        Scoring.parse([pair])
