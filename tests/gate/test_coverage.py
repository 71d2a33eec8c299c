"""A verdict passes only if what was planned was played, and says what was not."""

import json
from dataclasses import replace

import pytest

from pytest_droidagent.core.result import Spent, TaskKey
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.gate.wording import as_text
from pytest_droidagent.storage.results.result_set import Conditions, exception_digest

LIVE = Rules(max_reruns=20)
RELIABLE = ["ppppp"] * 11


def task(results, name):
    return results.tasks[TaskKey("", "", name)]


def ours(results, **more):
    return replace(results, conditions=Conditions(("mine",), 30), **more)


def test_a_reliable_task_that_only_errors_is_in_the_headline(sample):
    verdict = judge(sample("ppppp", *RELIABLE), sample("e", *["p"] * 11), LIVE)
    assert verdict.verdict == "inconclusive"
    assert verdict.headline.endswith("Errored: Task0.")


def test_another_tools_task_that_never_passed_may_error(sample):
    verdict = judge(sample("fffff", *RELIABLE), sample("e", *["p"] * 11), LIVE)
    assert verdict.headline == "PASS: no regression was found in 11 of 12 tasks. Errored: Task0."


@pytest.mark.parametrize(("letters", "expected"), [("peeee", "inconclusive"), ("ppppe", "pass")])
def test_errors_count_where_failures_would(sample, letters, expected):
    assert judge(sample("ppppp", *RELIABLE), sample(letters, *RELIABLE), LIVE).verdict == expected


@pytest.mark.parametrize(
    ("floor", "expected"),
    [(0.8, "pass"), (0.85, "inconclusive"), (0.9, "inconclusive"), (0.91, "regression")],
)
def test_a_floor_is_decided_only_if_no_error_could_turn_it(sample, floor, expected):
    run = sample("ppppppppfe")
    for rules in (Rules(min_success=floor), Rules(min_task_success=floor)):
        assert judge(None, run, rules).verdict == expected


def test_a_floor_on_each_task_is_not_met_by_the_mean(sample):
    run = sample("pf", *RELIABLE)
    assert judge(None, run, Rules(min_success=0.6)).verdict == "pass"
    verdict = judge(None, run, Rules(min_task_success=0.6))
    assert verdict.reasons == ["The success rate of Task0, 50.0%, is under the floor of 60.0%."]


def test_a_trial_with_no_result_is_never_a_pass(sample):
    partly_played = sample("p", "p")
    task(partly_played, "Task1").missing = 1
    for run in (partly_played, sample("p", "")):
        for baseline in (None, sample("ppppp"), sample("ppppp", "ppppp")):
            verdict = judge(baseline, run, replace(LIVE, min_success=0.1))
            assert verdict.verdict == "inconclusive"
            assert "Not played: Task1." in verdict.headline


@pytest.mark.parametrize(("letter", "expected"), [("f", "inconclusive"), ("p", "pass")])
def test_each_tasks_own_trials_decide_whether_it_can_be_gated(sample, letter, expected):
    verdict = judge(sample("p", *RELIABLE), sample(letter, *["p"] * 11), LIVE)
    assert verdict.verdict == expected
    assert verdict.headline.endswith("Too few trials to gate: Task0.")


def test_a_baseline_with_no_pass_is_in_the_headline(sample):
    assert "No trial of the baseline passed" in judge(sample("fffff"), sample("f"), LIVE).headline


def test_a_new_task_that_fails_keeps_our_run_from_passing(sample):
    verdict = judge(ours(sample("ppppp")), ours(sample("p", "f")), LIVE)
    assert verdict.reasons == ["Failed, with no baseline to excuse it: Task1."]


def test_a_loss_that_could_not_be_confirmed_is_in_the_headline(sample):
    verdict = judge(ours(sample("ppppp", *RELIABLE)), ours(sample("f", *["p"] * 11)), Rules())
    assert verdict.headline.endswith("in 12 tasks. Worse, but not confirmed: Task0.")


def test_only_a_shard_may_hold_new_tasks_alone(sample):
    baseline = ours(sample("ppppp"))
    assert judge(baseline, ours(sample(New="p"), shard=(1, 2)), LIVE).verdict == "pass"
    assert judge(baseline, ours(sample(New="p")), LIVE).verdict == "inconclusive"


def test_the_strict_gate_proves_no_loss_on_an_instance_that_the_baseline_lacks(sample):
    assert judge(sample("p"), sample("pf"), Rules("strict")).verdict == "inconclusive"
    assert judge(sample("p"), sample("fp"), Rules("strict")).verdict == "regression"


def with_steps(results, success, failure):
    for record in results.tasks.values():
        record.trials = [
            replace(trial, steps=success if trial.success else failure) for trial in record.trials
        ]
    return results


@pytest.mark.parametrize("mode", ["statistical", "strict"])
@pytest.mark.parametrize(
    ("before", "now", "success", "failure", "expected"),
    [
        ("pfpff", "ppppp", 8, 2, "pass"),
        ("pfpff", "ppppp", 12, 2, "regression"),
        ("pfpff", "pfpff", 8, 9, "regression"),
        ("fffff", "ppppp", 8, 2, "pass"),
    ],
)
def test_steps_are_compared_like_with_like(sample, mode, before, now, success, failure, expected):
    old = with_steps(sample(*[before] * 8), 8, 2)
    new = with_steps(sample(*[now] * 8), success, failure)
    assert judge(old, new, Rules(mode, steps_tolerance=20)).verdict == expected


def test_only_exceptions_that_the_baseline_lacks_are_shown(sample):
    old = sample("pffff")
    new = sample("ff")
    task(old, "Task0").exceptions = [exception_digest("IndexError: no element 3")]
    task(new, "Task0").raised = ["IndexError: no element 17", "IndexError: empty reply\nand more"]
    assert judge(old, new, LIVE).exceptions == ["Task0: IndexError: empty reply"]


def test_a_swap_of_models_exclusions_and_the_spend_are_told(sample):
    old = sample("ppppp")
    new = replace(sample("p"), excluded=["Slow"], spent=Spent(8, 7, 1200, 0.85))
    task(old, "Task0").models = ["large"]
    task(new, "Task0").models = ["small"]
    text = as_text(judge(old, new, LIVE))
    assert text.startswith("PASS: no regression was found in 1 task. Excluded: Slow.\n")
    assert "The model changed: the baseline called large, this run small." in text
    assert "spent $0.85 and 1,200 tokens in 8 episodes, including 7 reruns." in text


def test_names_that_nearly_match_and_tasks_that_only_errored(sample):
    old = sample("ppppp", MarkorCreateNote="ppppp", Broke="ee")
    new = sample("p", markor_create_notes="p", Broke="p")
    verdict = judge(old, new, LIVE)
    assert verdict.new == ["markor_create_notes"]
    assert "only errors or skips: Broke." in as_text(verdict)
    assert "markor_create_notes nearly matches the baseline's MarkorCreateNote" in as_text(verdict)


def test_a_table_with_one_of_many_tasks(tmp_path, droidagent):
    old = tmp_path / "old.csv"
    new = tmp_path / "new.csv"
    old.write_text("task,success\n" + "".join(f"T{number},1\n" for number in range(116)))
    new.write_text("task,success\nT0,1\n")
    code, output = droidagent("compare", old, new)
    assert (code, output.splitlines()[0]) == (0, "PASS: no regression was found in 1 of 116 tasks.")
    code, output = droidagent("compare", old, new, "--require-all", "--json")
    assert (code, json.loads(output)["verdict"]) == (3, "inconclusive")
    assert droidagent("compare", old, old, "--require-all", "--min-task-success=1")[0] == 0
