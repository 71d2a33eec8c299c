"""What a user stored with the release still opens, gates, replays and resumes."""

import json

import pytest

GATED = ("--droid-baseline=baseline.json", "--droid-agent=my_agents:OpensSettings")
TWO_TASKS = "--droid-tasks=OpenApp,SystemWifiTurnOn"


def read_json(path):
    return json.loads(path.read_bytes())


def verdict_of(run_folder):
    return read_json(run_folder / "run.json")["gate"]


def regressed_tasks(verdict):
    return [entry["task"] for entry in verdict["regressed"]]


def keys_in(data, prefix=""):
    """The path of every key in nested JSON, such as ``regressed[].task``."""
    paths = set()
    if isinstance(data, dict):
        for key, value in data.items():
            paths |= {f"{prefix}.{key}"} | keys_in(value, f"{prefix}.{key}")
    elif isinstance(data, list):
        for value in data:
            paths |= keys_in(value, f"{prefix}[]")
    return paths


def test_no_task_is_stale_and_an_unchanged_agent_passes_with_the_same_scores(released):
    """The strict gate fails on any lost point, and the test also asserts the stored states."""
    baseline = read_json(released.path / "baseline.json")
    tasks = ",".join(entry["task"] for entry in baseline["tasks"])

    result = released.run(
        "--droid-baseline=baseline.json",
        "--droid-gate=strict",
        "--droid-tolerance=0",
        f"--droid-tasks={tasks}",
    )

    result.assert_outcomes(passed=20)
    verdict = verdict_of(released.last_run)
    assert verdict["stale"] == []
    assert verdict["verdict"] == "pass"
    assert {change["tasks"] for change in verdict["changes"]} == {20}
    assert result.ret == pytest.ExitCode.OK


def test_the_baseline_catches_a_broken_task_and_the_new_run_has_every_old_key(released):
    result = released.run(*GATED, TWO_TASKS)

    result.assert_outcomes(passed=1, failed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert regressed_tasks(verdict_of(released.last_run)) == ["SystemWifiTurnOn"]
    old_run = released.path / "runs" / "finished"
    old_summary = read_json(old_run / "run.json")
    assert keys_in(old_summary) - keys_in(read_json(released.last_run / "run.json")) == set()
    assert keys_in(released.metrics(old_run)) - keys_in(released.metrics()) == set()


def test_a_changed_checker_still_makes_its_task_stale(released):
    tasks = released.path / "my_tasks.py"
    tasks.write_text(tasks.read_text().replace(".startswith(package)", ".count(package) > 0"))
    released.run(*GATED, "--droid-tasks=OpenApp")
    assert [entry["task"] for entry in verdict_of(released.last_run)["stale"]] == ["OpenApp"]


def test_saving_one_task_keeps_the_rest_of_the_baseline(released):
    before = read_json(released.path / "baseline.json")["tasks"]
    result = released.run("--droid-save-baseline=baseline.json", "--droid-tasks=OpenApp")
    assert result.ret == pytest.ExitCode.OK
    after = read_json(released.path / "baseline.json")["tasks"]
    assert [(e["task"], e["trials"]) for e in after] == [(e["task"], e["trials"]) for e in before]


def test_the_stored_run_gets_the_stored_verdict(released, droidagent):
    code, output = droidagent("compare", "baseline.json", "runs/finished", "--json")

    assert code == 1
    before, now = read_json(released.path / "verdict.json"), json.loads(output)
    assert keys_in(before) - keys_in(now) == set()
    assert now["verdict"] == before["verdict"] == "regression"
    for key in ("task", "metric", "confirmed", "baseline", "candidate", "reruns"):
        assert now["regressed"][0][key] == before["regressed"][0][key]
    for old, new in zip(before["changes"], now["changes"], strict=True):
        for key in ("baseline", "candidate", "change"):
            assert new[key] == pytest.approx(old[key])


@pytest.mark.parametrize("run", ["finished", "unfinished", "killed-in-reruns"])
def test_a_stored_run_gets_a_report(released, droidagent, run):
    code, output = droidagent("report", f"runs/{run}")
    assert code == 0, output
    assert "OpenApp" in (released.path / "runs" / run / "report.html").read_text(encoding="utf-8")


def test_a_stored_episode_matches_its_stored_states(released, droidagent):
    episode = f"runs/finished/{released.metrics('runs/finished')[0]['trace']}"
    code, output = droidagent("states", "check", "states/my_tasks/OpenApp.yaml", episode)
    assert code == 0, output


@pytest.mark.parametrize(("agent", "folder"), [("my_agents:AsksModel", "own"), ("s2", "s2")])
def test_cassettes_replay_with_no_key(released, agent, folder):
    paths = (released.path / "cassettes" / folder).rglob("*.json")
    calls = {cassette["task"]: len(cassette["calls"]) for cassette in map(read_json, paths)}

    result = released.run(
        f"--droid-agent={agent}",
        f"--droid-tasks={','.join(calls)}",
        f"--droid-cassettes=cassettes/{folder}",
        "--droid-record=replay",
    )

    result.assert_outcomes(passed=len(calls))
    tokens_of_a_call = 110
    for line in released.metrics():
        assert line["tokens"] == calls[line["task"]] * tokens_of_a_call


def test_an_unfinished_run_resumes(released):
    before = released.metrics("runs/unfinished")
    assert [line["trial"] for line in before] == [0, 1]

    result = released.run(
        "--droid-tasks=OpenApp", "--droid-trials=3", "--droid-resume=runs/unfinished"
    )

    result.assert_outcomes(passed=3)
    after = released.metrics("runs/unfinished")
    assert after[:2] == before
    assert [line["trial"] for line in after] == [0, 1, 2]
    assert read_json(released.path / "runs/unfinished/run.json")["totals"]["successes"] == 3


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
def test_a_run_that_was_killed_in_its_reruns_resumes_to_its_verdict(released, workers):
    folder = released.path / "runs" / "killed-in-reruns"

    result = released.run(*GATED, TWO_TASKS, f"--droid-resume={folder}", *workers)

    result.assert_outcomes(passed=1, failed=1)
    assert regressed_tasks(verdict_of(folder)) == ["SystemWifiTurnOn"]
    assert [line["task"] for line in released.metrics(folder)].count("OpenApp") == 1
