import json

import pytest

from pytest_droidagent.storage.results.baseline import read_baseline


def test_five_trials_are_saved_and_failures_are_expected(team):
    team.usual_baseline()
    earlier = team.baseline.read_bytes()
    team.baseline.unlink()
    result = team.save("-n2", Beta="fpffp")
    result.assert_outcomes(passed=7, xfailed=3)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["Saved 2 tasks to baseline.json: 7 of 10 trials passed."])
    assert team.stored == {"Alpha": "ppppp", "Beta": "fpffp"}
    first = json.loads(earlier)["tasks"][0]["trials"][0]
    assert (first["score"], first["steps"], first["tokens"]) == (90, 2, None)
    assert team.baseline.read_bytes() == earlier


def test_a_selection_updates_its_tasks_without_the_errors(team):
    team.usual_baseline()
    result = team.save("-k", "Beta", "--droid-trials=4", Beta="pekf")
    result.assert_outcomes(passed=1, errors=1, failed=1, xfailed=1)
    assert team.stored == {"Alpha": "ppppp", "Beta": "pf"}
    result.stdout.fnmatch_lines(["Kept its 1 other task.", "Left out the episodes*, of Beta."])


def test_too_few_trials_are_warned_of(team):
    team.save("--droid-trials=1").stdout.fnmatch_lines(["Warning: *needs a baseline of 2 trials*"])


@pytest.mark.parametrize(
    ("argument", "message"),
    [("--droid-agent=idle", "agent none, not idle"), ("--droid-seed=1", "seed 30, not 1")],
)
def test_unlike_trials_are_not_mixed(team, argument, message):
    team.usual_baseline()
    result = team.save("-k", "Beta", argument)
    assert result.ret == 4
    result.stderr.fnmatch_lines([f"*saved with {message}, *does not replace: Alpha*"])
    assert team.save("--droid-trials=1", argument).ret == 0


@pytest.mark.parametrize(("script", "code"), [({"Beta": "!"}, 2), ({"Alpha": "e", "Beta": "e"}, 1)])
def test_a_run_cut_short_or_all_errors_leaves_the_file(team, script, code):
    team.usual_baseline()
    earlier = team.baseline.read_bytes()
    team.project.write("script.json", json.dumps(script))
    result = team.project.pytester.runpytest_inprocess(
        "--droid-save-baseline=baseline.json", "--droid-trials=1", no_reraise_ctrlc=True
    )
    assert result.ret == code
    result.stdout.fnmatch_lines(["baseline.json was not written: *"])
    assert team.baseline.read_bytes() == earlier


def test_another_file_is_never_overwritten(team):
    team.baseline.write_text('{"name": "my package"}')
    result = team.save()
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*is not a droidagent baseline file"])


def test_saving_overrides_a_baseline_in_the_ini_file_only(team):
    team.project.configure(droid_suite="my_tasks", droid_baseline="baseline.json")
    assert team.save("--droid-trials=1").ret == 0
    assert team.save("--droid-baseline=baseline.json").ret == 4


def test_version_1_still_opens(fixtures):
    baseline = read_baseline(fixtures / "formats" / "baseline-1.json")
    assert {key.task: record.passes for key, record in baseline.tasks.items()} == {
        "SystemBluetoothTurnOn": 0,
        "SystemWifiTurnOff": 5,
        "SystemWifiTurnOn": 5,
    }
    assert (baseline.conditions.seed, baseline.conditions.devices) == (30, ("simulated",))


def test_a_new_agents_run_is_saved_though_one_task_errored(team):
    team.usual_baseline()
    team.save("--droid-trials=1", "--droid-agent=idle", Beta="e")
    assert team.stored == {"Alpha": "p"}
