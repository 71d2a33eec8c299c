"""Reruns that are played at once, and end in any order, decide as if played one by one."""

import random
from collections import Counter
from itertools import product

import pytest

from pytest_droidagent.core.result import Result, TaskKey
from pytest_droidagent.gate.reruns import Rerun, Ruling, next_reruns, rule_on
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.storage.results.result_set import ResultSet, by_task

RULES = Rules(max_reruns=20, tasks=12)
ENDINGS = {
    "pass": {"outcome": "success", "verdict": "passed", "score": 90},
    "slow": {"outcome": "success", "verdict": "passed", "score": 60},
    "fail": {"outcome": "failure", "verdict": "failed", "score": 10},
    "worse": {"outcome": "failure", "verdict": "failed", "score": 0},
    "error": {"outcome": "error", "verdict": "broken"},
}


def result(ending, trial=0, rerun=0, variant="test"):
    return Result("Task", variant=variant, trial=trial, rerun=rerun, **ENDINGS[ending])


def trials(*endings, variant="test"):
    return [result(ending, trial, variant=variant) for trial, ending in enumerate(endings)]


def baseline_of(results):
    return ResultSet("baseline.json", by_task(results))


RELIABLE = baseline_of(trials(*["pass"] * 5))


def play(baseline, rules, first, ending_of, choose):
    """Play reruns until none is wanted. ``choose`` picks the one that ends next."""
    results, dealt = list(first), set()
    while wanted := next_reruns(baseline, rules, results):
        dealt.update(wanted)
        rerun = choose(wanted)
        results.append(result(ending_of[rerun.number], rerun.trial, rerun.number))
    return sorted(dealt), results


def random_case(seed):
    rng = random.Random(seed)
    old = rng.choices(["pass", "fail"], [8, rng.choice([0, 1, 30])], k=rng.choice([5, 8]))
    weights = [rng.random() ** 2 for _ in ENDINGS]
    first = trials(*rng.choices(list(ENDINGS), weights, k=rng.choice([1, 3])))
    ending_of = dict(enumerate(rng.choices(list(ENDINGS), weights, k=20), 1))
    rules = Rules(max_reruns=rng.choice([4, 20]), tasks=12)
    return baseline_of(trials(*old)), rules, first, ending_of


def test_any_order_plays_the_same_reruns_and_gives_the_same_ruling():
    seen = Counter()
    for seed in range(300):
        baseline, rules, *_ = case = random_case(seed)
        _, in_order = play(*case, choose=min)
        dealt, shuffled = play(*case, choose=random.Random(seed).choice)
        assert dealt == [Rerun(each.rerun, each.trial) for each in in_order if each.rerun], seed
        ruling = rule_on(baseline, rules, shuffled, complete=True)
        assert ruling == rule_on(baseline, rules, in_order, complete=True), seed
        seen["out of order"] += shuffled != in_order
        seen["regressed"] += bool(ruling.charge)
    assert min(seen.values()) > 20


def test_a_rerun_is_held_back_only_if_it_may_not_be_needed():
    for seed in range(40):
        baseline, rules, first, _ = case = random_case(seed)
        _, results = play(*case, choose=min)
        results = results[: len(first) + 1]
        wanted = next_reruns(baseline, rules, results)
        if wanted and results[-1].outcome != "error":
            futures = (
                [
                    result(ending, each.trial, each.number)
                    for ending, each in zip(way, wanted, strict=True)
                ]
                for way in product(ENDINGS, repeat=len(wanted))
            )
            assert not all(next_reruns(baseline, rules, results + more) for more in futures), seed


def test_one_failure_gets_one_rerun_and_two_get_several_at_once():
    results = trials("fail")
    assert next_reruns(RELIABLE, RULES, results) == [Rerun(1, 1)]
    assert next_reruns(RELIABLE, RULES, [*results, result("pass", 1, 1)]) == []
    results.append(result("fail", 1, 1))
    assert next_reruns(RELIABLE, RULES, results) == [Rerun(2, 2), Rerun(3, 3), Rerun(4, 4)]


def test_a_broken_task_is_charged():
    _, results = play(RELIABLE, RULES, trials("fail"), dict.fromkeys(range(21), "fail"), max)
    ruling = rule_on(RELIABLE, RULES, results, complete=True)
    assert ruling.charge.startswith("Task passed 5 of 5")
    assert ruling.regressed == (TaskKey("", "test", "Task"),)


def test_the_gate_gives_up_after_three_errors_in_a_row():
    dealt, _ = play(RELIABLE, RULES, trials("fail"), dict.fromkeys(range(21), "error"), min)
    assert dealt == [Rerun(1, 1), Rerun(2, 1), Rerun(3, 1)]


def test_after_the_first_instance_an_error_does_not_hold_up_the_others():
    ending_of = dict.fromkeys(range(21), "fail") | {1: "error", 3: "error"}
    dealt, _ = play(RELIABLE, RULES, trials("fail"), ending_of, max)
    assert [rerun.trial for rerun in dealt[:6]] == [1, 1, 2, 3, 4, 0]


def test_a_test_that_raises_in_a_rerun_is_not_played_again():
    raised = Result("Task", variant="test", trial=1, rerun=1, outcome="failure", verdict="broken")
    assert next_reruns(RELIABLE, RULES, [*trials("fail"), raised]) == []


def test_a_second_episode_that_reruns_never_reach_does_not_keep_them_going():
    old = trials(*["pass"] * 5) + trials(*["pass"] * 5, variant="test #2")
    first = trials("fail") + trials("fail", variant="test #2")
    dealt, _ = play(baseline_of(old), RULES, first, dict.fromkeys(range(21), "pass"), min)
    assert len(dealt) <= RULES.max_reruns


@pytest.mark.parametrize("rules", [Rules(), Rules(mode="strict", max_reruns=20)])
def test_rules_without_confirmation_ask_for_no_reruns(rules):
    assert next_reruns(RELIABLE, rules, trials("fail")) == []


def test_a_task_is_judged_once_all_its_trials_are_in():
    ruling = rule_on(RELIABLE, RULES, trials("fail"), complete=False)
    assert ruling == Ruling("passed 5 of 5 in the baseline; judged when all its trials have run")


def test_a_task_that_the_baseline_lacks_is_left_to_its_assertions():
    results = trials("fail", variant="other")
    assert next_reruns(RELIABLE, RULES, results) == []
    assert rule_on(RELIABLE, RULES, results, complete=True) == Ruling()
