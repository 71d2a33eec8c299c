"""What the gate makes of the tasks that ``--droid-since`` did not play."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_droidagent.core.result import TaskKey, Trial
from pytest_droidagent.gate.coverage import Coverage
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.storage.results.result_set import ResultSet, TaskResults
from pytest_droidagent.storage.since import Since, Touched, Untouched

BENCHMARK = Path(__file__).parents[2] / "benchmarks/since/error_rates.py"


def results(**passes):
    tasks = {}
    for name, marks in passes.items():
        trials = [Trial(at, mark == "+", mark == "+", 50) for at, mark in enumerate(marks)]
        tasks[TaskKey("", "", name)] = TaskResults(trials)
    return ResultSet("results", tasks)


BASELINE = results(A="+++++", B="+++--", C="+++++")


def since_run(untouched, **passes):
    since = Since(
        "main",
        BASELINE.digest,
        [Untouched("", "", name, planned=1, tried=5) for name in untouched],
        [Touched("", "", name, "it differs") for name in passes],
    )
    return replace(results(**passes), since=since)


def test_untouched_tasks_are_tested_but_only_against_their_own_baseline():
    rules = Rules(require_all=True)
    assert judge(BASELINE, since_run("AB", C="+"), rules).verdict == "pass"
    assert judge(BASELINE, since_run("A", C="+"), rules).verdict == "inconclusive"
    other = judge(results(A="+++++", B="+++++", C="+++++"), since_run("AB", C="+"), Rules())
    assert other.reasons == ["The untouched tasks were tried on the recording of another baseline."]


def test_an_instance_that_differed_and_was_not_played_is_named():
    run = since_run("AB", C="+")
    run.since.touched[0] = replace(run.since.touched[0], trials=(2, 3))
    assert "other instances were played: C-2, C-3." in " ".join(judge(BASELINE, run, Rules()).notes)


def test_a_touched_task_that_is_not_played_is_not_tested():
    assert judge(BASELINE, since_run("AB", C=""), Rules()).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("floor", "verdict"),
    [
        ({"min_success": 0.86}, "pass"),  # (1 + 0.6 + 1) / 3
        ({"min_success": 0.87}, "regression"),
        ({"min_task_success": 0.6}, "pass"),
        ({"min_task_success": 0.7}, "regression"),
    ],
)
def test_an_untouched_task_meets_a_floor_with_its_baselines_mean(floor, verdict):
    assert judge(BASELINE, since_run("AB", C="+"), Rules(**floor)).verdict == verdict


def test_a_fall_of_the_whole_suite_is_a_larger_one_of_the_played_tasks():
    rules = Coverage(BASELINE, since_run("AB", C="+"), Rules(detect=10)).rules
    assert (rules.detect, rules.tasks) == (30, 3)


def test_the_luck_that_chose_the_tasks_raises_no_false_alarms():
    measure = runpy.run_path(str(BENCHMARK))["measure"]
    uncorrected, _ = measure("worst", runs=25, corrected=False)
    corrected, _ = measure("worst", runs=25)
    assert corrected <= 0.08 < uncorrected
