"""The statistics of further rounds, and the figures that a verdict shows."""

import json
import random
import re
from dataclasses import replace
from itertools import product
from math import comb, prod

import numpy as np
import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.result import Trial
from pytest_droidagent.gate import boundaries, rounds, weighted, whole_suite
from pytest_droidagent.gate.forecast import forecast
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.pairs import Pairing
from pytest_droidagent.gate.round_power import RoundPower
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.gate.scores import Compared, term_that_fell
from pytest_droidagent.storage.results.baseline import read_baseline, write_baseline
from pytest_droidagent.storage.results.result_set import Conditions

LIVE = Rules(max_reruns=20)
DETECT = replace(LIVE, detect=20)


def play_rounds(baseline, candidate, rules, letter_of):
    """Play the rounds that the gate asks for. ``letter_of`` takes a task's place and the round."""
    places = {key: place for place, key in enumerate(baseline.tasks)}
    played = []
    while True:
        needed = rounds.next_round(baseline, candidate, rules)
        if needed is None:
            return played
        played.append(needed)
        for key, instance in needed.instances.items():
            letter = letter_of(places[key], needed.number)
            trial = None if letter == "e" else Trial(instance, letter == "p", letter == "p")
            candidate.tasks[key].rounds[needed.number] = trial


def letters(rng, rate, count):
    return "".join("p" if rng.random() < rate else "f" for _ in range(count))


def test_the_weighted_p_is_that_of_all_deals_which_leave_the_baseline_a_success():
    rng = random.Random(0)
    for _ in range(30):
        tasks = []
        for _ in range(4):
            before, played = rng.randint(1, 6), rng.randint(1, 4)
            tasks.append((before, rng.randint(0, before), played, rng.randint(0, played)))
        seen = 0
        deals = []
        for before, good_before, played, good in tasks:
            if not good_before:
                continue
            total = good_before + good
            weight = weighted._weight(total / (before + played), before)
            seen += weight * good
            deals.append(
                [
                    (weight * now, comb(played, now) * comb(before, total - now))
                    for now in range(total)
                ]
            )
        ways = [(sum(s for s, _ in deal), prod(n for _, n in deal)) for deal in product(*deals)]
        expected = sum(n for total, n in ways if total <= seen) / sum(n for _, n in ways)
        before, good_before, played, good = np.array(tasks).T
        successes = weighted.Successes(before, good_before[None], played, good[None])
        assert weighted.tail(successes).p[0] == pytest.approx(expected)


@pytest.mark.parametrize(("tasks", "rate"), [(8, 0.5), (8, 0.9), (19, 0.2), (40, 0.5)])
def test_all_the_rounds_together_stay_within_their_level(sample, tasks, rate):
    """Each run has a new baseline, and there is no tolerance to help."""
    power = RoundPower(list(sample(*["p"] * tasks).tasks.values()), 1, tolerance=0, level=0.1)
    power._before[:] = 0
    power._good_before[:] = 0
    power._rates[:] = rate
    assert 0.02 < power.outlook(detect=5, fall=0, trials=5).caught < 0.11


def test_the_levels_of_all_tests_add_up_to_alpha():
    for rules in (replace(LIVE, tasks=7), replace(DETECT, tasks=7)):
        spent = 2 * rules.suite_level(2) + 2 * 3 * rules.shard_level(2, shards=3)
        spent += 7 * (rules.task_level("verdict") + rules.task_level("score"))
        if rules.plays_rounds:
            spent += 2 * rules.first_trials_level(2)
        assert spent == pytest.approx(rules.alpha)


def test_a_large_fall_plans_fewer_rounds():
    before, good = np.full(100, 10), np.tile([10, 10, 7, 3, 0], 20)
    planned = [len(boundaries.for_baseline(before, good, 1, fall, 0.03)) for fall in (3, 10, 30)]
    assert planned[0] == boundaries.MAX_ROUNDS > planned[1] > planned[2] == 1


def test_rounds_confirm_a_fall_that_the_first_trials_cannot(sample):
    baseline = sample(*["pppppppppf"] * 12, "f" * 10)
    candidate = sample(*["f|pp"] * 3, *["p"] * 9, "f")
    assert judge(baseline, candidate, LIVE, explain=False).verdict == "pass"
    waiting = judge(baseline, candidate, DETECT)
    assert (waiting.verdict, waiting.next_round, waiting.undetectable) == ("inconclusive", 2, [])

    played = play_rounds(baseline, candidate, DETECT, lambda task, _: "f" if task < 5 else "p")
    assert [set(each.instances.values()) for each in played[:2]] == [{1}, {2}]
    assert {len(each.instances) for each in played} == {12}
    verdict = judge(baseline, candidate, DETECT)
    assert verdict.headline == (
        "REGRESSION: the suite as a whole got worse. Suspects: Task0, Task1, Task2 and 2 more."
    )
    success = verdict.changes[0]
    assert success.rounds == len(played) + 1
    assert success.interval[0] < success.change < success.interval[1] < 0
    assert verdict.undetectable == []


def test_an_unchanged_agent_passes_and_is_told_its_power(sample):
    baseline, candidate = sample(*["ppppp"] * 12), sample(*["p"] * 12)
    assert len(play_rounds(baseline, candidate, DETECT, lambda *_: "p")) == 1
    verdict = judge(baseline, candidate, DETECT)
    assert verdict.verdict == "pass"
    assert "less than about 20 points; one of that size is caught in" in verdict.undetectable[0]
    assert "never played: instances 2, 3, 4." in verdict.undetectable[1]


def test_half_a_round_leaves_the_other_half_to_play(sample):
    baseline, candidate = sample(*["ppppp"] * 4), sample(*["p"] * 4)
    first, *others = candidate.tasks
    candidate.tasks[first].rounds[2] = None
    assert rounds.next_round(baseline, candidate, DETECT) == (2, dict.fromkeys(others, 1))


def test_no_round_follows_an_outage_or_a_confirmed_task(sample):
    baseline, candidate = sample(*["ppppp"] * 12), sample("f|pppp", *["p"] * 11)
    assert len(play_rounds(baseline, candidate, DETECT, lambda *_: "e")) == 1
    assert judge(baseline, candidate, DETECT).verdict == "inconclusive"
    assert rounds.next_round(baseline, sample("f|" + "f" * 8, *["p"] * 11), DETECT) is None


def test_rounds_go_through_the_instances_that_the_baseline_has(sample):
    (old,) = sample("pppp").tasks.values()
    old.trials = [replace(trial, trial=trial.trial + 7) for trial in old.trials]
    instances = [rounds.instance_in_round(old, [9], number) for number in range(2, 7)]
    assert instances == [10, 7, 8, 9, 10]


def test_hard_first_instances_do_not_fail_an_unchanged_agent(sample):
    baseline, candidate = sample(*["ffppp"] * 20), sample(*["f"] * 20)
    play_rounds(baseline, candidate, DETECT, lambda _, number: "ffppp"[(number - 1) % 5])
    assert judge(baseline, candidate, DETECT, explain=False).verdict == "pass"


@pytest.mark.parametrize("rules", [LIVE, DETECT])
@pytest.mark.parametrize("shard", [None, (1, 4)])
def test_a_suite_that_is_worse_needs_no_reruns(sample, rules, shard):
    baseline, candidate = sample(*["ppppp"] * 8), replace(sample(*["f"] * 8), shard=shard)
    assert rounds.suite_is_worse(baseline, candidate, rules)
    assert rounds.next_round(baseline, candidate, rules) is None
    verdict = judge(baseline, candidate, rules, explain=False)
    assert verdict.headline.endswith("got worse. Suspects: Task0, Task1, Task2 and 5 more.")
    assert not [note for note in verdict.notes if "ran out" in note]


def test_some_task_is_suspected_when_all_fell_a_little(sample):
    verdict = judge(sample(*["ppppppppff"] * 8), sample(*["pfpf"] * 8), LIVE, explain=False)
    assert verdict.headline.endswith("got worse. Suspects: Task0, Task1, Task2.")


def test_the_interval_excludes_no_change_whenever_the_suite_is_called_worse(sample):
    rng = random.Random(0)
    worse = {False: 0, True: 0}
    for _ in range(80):
        rates = [rng.betavariate(1, 0.3) for _ in range(rng.choice([1, 2, 4, 8, 19]))]
        kept, first = rng.uniform(0.2, 0.9), rng.choice([1, 1, 3])
        baseline = sample(*(letters(rng, rate, rng.randint(3, 6)) for rate in rates))
        candidate = sample(*(letters(rng, rate * kept, first) for rate in rates))
        for task in [*baseline.tasks.values(), *candidate.tasks.values()]:
            task.trials = [replace(t, score=t.score + rng.uniform(0, 9)) for t in task.trials]
        for task, rate in zip(candidate.tasks.values(), rates, strict=True):
            for number, letter in enumerate(letters(rng, rate * kept, 11), start=2):
                task.rounds[number] = Trial(number % 3, letter == "p", letter == "p")
        rules = Rules(alpha=rng.choice([0.05, 0.2]), detect=rng.choice([None, 10]))
        (test,) = whole_suite.tests_of(
            Pairing.of(baseline, candidate).pairs, candidate, rules
        ).values()
        for change in test.changes(explain=True):
            low, high = change.interval
            assert low - 1e-9 <= change.change <= high + 1e-9
            if change.regressed:
                assert high < 0
                worse[change.rounds > 1] += 1
    assert min(worse.values()) > 5


def test_a_gated_rise_in_steps_has_an_interval_above_zero(sample):
    rng = random.Random(0)
    baseline, candidate = sample(*["ppfpf"] * 6), sample(*["pf"] * 6)
    for side, steps in ((baseline, 10), (candidate, 14)):
        for task in side.tasks.values():
            task.trials = [replace(t, steps=steps + rng.randint(0, 5)) for t in task.trials]
    steps = judge(baseline, candidate, Rules(steps_tolerance=10)).changes[-1]
    assert steps.regressed
    assert 0 < steps.interval[0] < 4 < steps.interval[1] < 8


@pytest.mark.parametrize(
    ("rules", "now", "shown"),
    [
        (LIVE, "p|pppppppp", "its passes scored 90.0 in the baseline, 82.0 now"),
        (Rules("strict"), "p", "scored 90.0 in the baseline, 82.0 now"),
    ],
)
def test_slower_successes_show_the_scores_that_were_compared(sample, rules, now, shown):
    baseline, candidate = sample("ppppf"), sample(now)
    ((old,), (new,)) = baseline.tasks.values(), candidate.tasks.values()
    old.trials = [replace(t, terms={"goal": 50, "efficiency": 10}) for t in old.trials]
    slow = {"score": 82, "terms": {"goal": 50, "efficiency": 2}}
    new.trials = [replace(trial, **slow) for trial in new.trials]
    new.reruns = [replace(trial, **slow) for trial in new.reruns]
    (task,) = judge(baseline, candidate, rules).regressed
    assert task.text.startswith(f"{shown}, as efficiency fell from 10.0 to 2.0; passed 4 of 5")


def test_a_score_of_zero_counts_in_the_term_that_fell_and_unknown_terms_do_not():
    good = Trial(0, True, True, 50, terms={"goal": 50})
    zero = Trial(1, False, False, 0)
    assert term_that_fell([Compared([good, good], [good, zero])]) == ("goal", 50, 25)
    assert term_that_fell([Compared([good, Trial(1, True, True, 50)], [zero])]) is None


def test_a_baseline_has_null_for_the_terms_that_are_not_known(sample, tmp_path):
    baseline = replace(sample("pp"), conditions=Conditions(("builtin",), seed=0))
    (task,) = baseline.tasks.values()
    task.trials[1] = replace(task.trials[1], terms={"goal": 50})
    path = tmp_path / "baseline.json"
    write_baseline(path, baseline)
    assert json.loads(path.read_text())["tasks"][0]["terms"] == {"goal": [None, 50]}
    (read,) = read_baseline(path).tasks.values()
    assert [trial.terms for trial in read.trials] == [{}, {"goal": 50}]


def test_a_baseline_keeps_the_terms_and_survives_a_trial_edited_out(sample, tmp_path):
    baseline = replace(sample("pf"), conditions=Conditions(("builtin",), seed=0))
    (task,) = baseline.tasks.values()
    terms = [{"goal": 50, "validity": 5}, {"validity": 5, "stalls": -2}]
    task.trials = [replace(t, terms=each) for t, each in zip(task.trials, terms, strict=True)]
    path = tmp_path / "baseline.json"
    write_baseline(path, baseline)
    (read,) = read_baseline(path).tasks.values()
    assert [trial.terms for trial in read.trials] == terms

    stored = json.loads(path.read_text())
    del stored["tasks"][0]["trials"][0]
    path.write_text(json.dumps(stored))
    (read,) = read_baseline(path).tasks.values()
    assert [trial.terms for trial in read.trials] == [{}]


def test_the_forecast_states_the_cost(sample):
    baseline = sample(*["ppppp"] * 12, "fffff")
    text = forecast(baseline, baseline.tasks, 1, DETECT)
    assert text.startswith("a fall of 20 points is caught in ")
    assert f"The most is {13 + 11 * 12}, in 12 rounds" in text


def test_what_a_thin_baseline_is_told_would_do(sample):
    baseline = sample(*["ppf", "ppp", "pff", "ppp"] * 3)
    with pytest.raises(UsageError, match="too thin") as refusal:
        forecast(baseline, baseline.tasks, 1, DETECT)
    assert 3 < int(re.search(r"needs (\d+) trials", str(refusal.value))[1]) <= 20
    allowed = int(re.search(r"allows --droid-detect (\d+)", str(refusal.value))[1])
    assert "is caught in about 8" in forecast(
        baseline, baseline.tasks, 1, replace(LIVE, detect=allowed)
    )


def test_a_fall_within_the_tolerance_cannot_be_asked_for(sample):
    baseline = sample("ppppp")
    with pytest.raises(UsageError, match="within the tolerance"):
        forecast(baseline, baseline.tasks, 1, replace(LIVE, detect=2))
