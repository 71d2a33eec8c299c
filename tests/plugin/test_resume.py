import json
import subprocess
import sys

import pytest

from tests.support.quick import outcomes, use_quick_tasks
from tests.support.sdk import wait_until

TASKS = """
    import time
    from pathlib import Path

    class T1(_Quick):
        def check(self, device):
            return False

    class T2(_Quick):
        def setup(self, device):
            assert Path("mended").exists()

    class T3(_Quick):
        def setup(self, device):
            if not Path("mended").exists():
                Path("waiting").touch()
                time.sleep(300)
"""


def summary(project):
    return json.loads((project.path / "run/run.json").read_bytes())


def test_a_killed_run_is_finished_and_reported_whole(project):
    use_quick_tasks(project, 5, more=TASKS)
    command = [sys.executable, "-m", "pytest", "--droid-out=run"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as killed:
        try:
            wait_until((project.path / "waiting").exists)
            project.run("--droid-resume=run").stderr.fnmatch_lines(
                ["*another run is still writing*"]
            )
        finally:
            killed.kill()
    with (project.path / "run/metrics.jsonl").open("ab") as metrics:
        metrics.write(b'{"version": 1, "task": "T3", "goal": "Open \xe2\x80')
    started = summary(project)["started"]
    project.write("mended", "")

    result = project.run("--droid-resume=run", "-n1")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["This failed before the run was resumed*", "*3 of 4 succeeded*"])
    whole = {
        "T0-0": ["success"],
        "T1-0": ["failure"],
        "T2-0": ["error", "success"],
        "T3-0": ["success"],
    }
    assert outcomes(project, "run") == whole
    assert (summary(project)["started"], summary(project)["totals"]["episodes"]) == (started, 4)

    assert project.run("--droid-resume=run").ret == pytest.ExitCode.TESTS_FAILED
    project.run("--droid-resume=run", "-k", "T0").assert_outcomes(passed=1, deselected=3)
    assert outcomes(project, "run") == whole
    assert summary(project)["planned"] == 4


def test_changed_settings_are_refused_by_name(project):
    use_quick_tasks(project, 5)
    project.run("--droid-out=run").assert_outcomes(passed=1)
    before = summary(project)
    for argument, message in {
        "--droid-seed=7": "seed was 30 and is now 7",
        "--droid-agent=idle": 'agent was "scripted" and is now "idle"',
        "--droid-trials=2": "trials was 1 and is now 2",
        "--droid-timeout=9": "timeout was null and is now 9.0",
        "--droid-score=efficiency=20": "efficiency was 10* and is now 20",
        "--droid-shard=1/1": "shard was null",
        "--droid-device=avd:Pixel": 'device was "sim"',
        "--droid-out=other": "leave out --droid-out",
        "--droid-resume=nowhere": "nowhere is not a run folder",
    }.items():
        result = project.run("--droid-resume=run", argument)
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        result.stderr.fnmatch_lines([f"*{message}*"])
    assert summary(project) == before


def test_replayed_items_keep_their_marks_and_release_shared_fixtures(project):
    use_quick_tasks(project, 5, 5)
    project.write(
        "test_agent.py",
        """
        import pytest

        @pytest.mark.xfail
        def test_agent(android_task, emulator, agent):
            assert not emulator.run(agent, android_task).success
        """,
    )
    project.write("test_other.py", "def test_plain(): pass")
    project.run("--droid-out=run", "-k", "T1").assert_outcomes(xfailed=1, deselected=2)
    project.run("--droid-resume=run").assert_outcomes(xfailed=2, passed=1)
    assert outcomes(project, "run") == {"T1-0": ["success"], "T0-0": ["success"]}


def test_the_gate_gives_the_same_verdict_without_playing_its_reruns_again(project):
    use_quick_tasks(project, 5, droid_trials=2)
    project.run("--droid-save-baseline=baseline.json").assert_outcomes(passed=2)
    gated = ("--droid-agent=idle", "--droid-baseline=baseline.json")
    first = project.run(*gated, "--droid-out=run")
    lines = project.metrics("run")
    assert any(line["rerun"] for line in lines)
    again = project.run(*gated, "--droid-resume=run")
    assert (again.ret, again.parseoutcomes()) == (
        pytest.ExitCode.TESTS_FAILED,
        first.parseoutcomes(),
    )
    assert project.metrics("run") == lines
