"""Tasks that the simulated phone has gained may fail, and those that it lacks may be skipped."""

import json
from dataclasses import replace

import pytest

from pytest_droidagent.androidworld.known import SIMULATOR_EDITION
from pytest_droidagent.core.result import TaskKey, Trial
from pytest_droidagent.gate.judge import judge
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.storage.results.baseline import read_baseline, save_baseline
from pytest_droidagent.storage.results.result_set import Conditions, ResultSet, TaskResults

OLD = TaskKey("android_world", "test_agent", "SystemWifiTurnOn")
ADDED = OLD._replace(task="RecipeAddSingleRecipe")
FIRST_EDITION = Conditions(("android_world",), 30, devices=("simulated",))
TODAY = replace(FIRST_EDITION, simulator_edition=SIMULATOR_EDITION)


def results(conditions, passing, failing=()):
    tasks = {}
    for key in (*passing, *failing):
        passed = key in passing
        tasks[key] = TaskResults([Trial(n, passed, passed, 90 * passed) for n in range(5)])
    return ResultSet("baseline.json", tasks, conditions=conditions)


def verdict_on(failing, baseline):
    run = results(replace(baseline.conditions, simulator_edition=2), [OLD], [failing])
    return judge(baseline, run, Rules())


def test_it_is_named_with_the_command_that_adds_it():
    verdict = verdict_on(ADDED, results(FIRST_EDITION, [OLD]))
    assert verdict.headline == f"PASS: no regression was found in 1 task. New: {ADDED.task}."
    assert f"--droid-tasks={ADDED.task} " in verdict.add
    assert any("could not run them when the baseline was saved" in note for note in verdict.notes)


def test_an_old_run_that_skipped_it_is_no_different():
    old_run = results(FIRST_EDITION, [OLD])
    old_run.tasks[ADDED] = TaskResults([], missing=5)
    verdict = verdict_on(ADDED, old_run)
    assert (verdict.verdict, verdict.new) == ("pass", [ADDED.task])


@pytest.mark.parametrize(
    ("key", "conditions"),
    [
        (ADDED, TODAY),
        (ADDED, replace(FIRST_EDITION, devices=("emulator",))),
        (ADDED._replace(task="MarkorCreateNote"), FIRST_EDITION),
        (ADDED._replace(suite="my_tasks"), FIRST_EDITION),
        (ADDED._replace(variant="test_other"), FIRST_EDITION),
    ],
)
def test_a_task_that_the_user_added_must_pass(key, conditions):
    verdict = verdict_on(key, results(conditions, [OLD]))
    assert verdict.reasons == [f"Failed, with no baseline to excuse it: {key.task}."]


def test_once_in_the_baseline_it_is_gated():
    assert verdict_on(ADDED, results(FIRST_EDITION, [OLD, ADDED])).verdict == "regression"


def test_the_edition_changes_only_when_the_whole_file_is_saved_again(tmp_path):
    path = tmp_path / "baseline.json"
    other = OLD._replace(task="SystemWifiTurnOff")
    save_baseline(path, results(FIRST_EDITION, [OLD, other]))
    save_baseline(path, results(TODAY, [OLD]))
    assert read_baseline(path).conditions.simulator_edition == 1
    save_baseline(path, results(TODAY, [OLD, other]))
    assert json.loads(path.read_text())["settings"]["simulator_edition"] == SIMULATOR_EDITION


def verdict_with_skips(name, played, baseline):
    run = results(baseline.conditions, [OLD])
    run.tasks[OLD._replace(task=name)] = TaskResults([Trial(0, True, True, 90)] * played, missing=1)
    return judge(baseline, run, Rules())


@pytest.mark.parametrize(
    ("name", "played", "in_baseline", "expected"),
    [
        ("OpenAppTaskEval", 0, False, "pass"),
        ("TurnOnWifiAndOpenApp", 0, False, "pass"),
        ("TurnOnWifiAndOpenApp", 1, True, "pass"),
        ("TurnOnWifiAndOpenApp", 0, True, "inconclusive"),
        ("SystemWifiTurnOnVerify", 1, True, "inconclusive"),
        ("MarkorCreateNote", 0, False, "inconclusive"),
        (ADDED.task, 0, False, "inconclusive"),
    ],
)
def test_only_what_the_phone_cannot_run_may_be_skipped(name, played, in_baseline, expected):
    saved = [OLD, OLD._replace(task=name)] if in_baseline else [OLD]
    verdict = verdict_with_skips(name, played, results(TODAY, saved))
    assert verdict.verdict == expected
    assert f"Not played: {name}." in verdict.headline


def test_on_an_emulator_nothing_may_be_skipped():
    baseline = results(replace(TODAY, devices=("emulator",)), [OLD])
    assert verdict_with_skips("OpenAppTaskEval", 0, baseline).verdict == "inconclusive"
