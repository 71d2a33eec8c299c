"""Reruns and repeats are ordinary episodes: any worker plays them, and pytest sees each."""

import json
import shlex
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.support.quick import FIRST, attached, outcomes, use_quick_tasks
from tests.support.sdk import wait_until

GATE = "--droid-baseline=baseline.json"
IDLE = "--droid-agent=idle"


def save_baseline(project, *budgets, passed=(True,) * 5):
    """Save one trial of each task, and write the others as copies of it."""
    use_quick_tasks(project, *budgets, droid_alpha=0.025)  # a broken task then takes three reruns
    project.run("--droid-save-baseline=baseline.json", "--droid-trials=1")
    path = project.path / "baseline.json"
    baseline = json.loads(path.read_bytes())
    for task in baseline["tasks"]:
        (played,) = task["trials"]
        task["trials"] = [
            played | {"trial": number, "passed": good, "success": good, "score": 90 if good else 0}
            for number, good in enumerate(passed)
        ]
    path.write_text(json.dumps(baseline))


def reruns(project, folder=None):
    return [line for line in project.metrics(folder) if line["rerun"]]


def test_reruns_do_not_share_the_seed_of_pytest_randomly(project, monkeypatch):
    save_baseline(project, 5)
    project.write(
        "test_agent.py",
        """
        import random

        def test_agent(android_task, emulator, agent):
            with open("draws", "a") as draws:
                print(random.random(), file=draws)
            assert emulator.run(agent, android_task).success
        """,
    )
    monkeypatch.delenv("PYTEST_ADDOPTS")
    for _ in range(2):
        project.run(GATE, IDLE, "--randomly-seed=1").assert_outcomes(failed=1)
    draws = (project.path / "draws").read_text().split()
    assert len(set(draws[:4])) == 4
    assert draws[4:] == draws[:4], "the seed must still reproduce the run"


def test_pytest_timeout_ends_a_rerun_that_hangs(project):
    save_baseline(project, 5)
    project.write(
        "test_agent.py",
        FIRST
        + """
import time

class Hangs:
    def step(self, goal, screen):
        time.sleep(600)

def test_agent(android_task, emulator, agent):
    player = agent if first("played") else Hangs()
    assert emulator.run(player, android_task).success
""",
    )
    result = project.run(GATE, IDLE, "--timeout=4", "--droid-max-reruns=3", subprocess=True)
    assert [line["outcome"] for line in reruns(project)] == ["error"] * 3
    result.stdout.fnmatch_lines(["INCONCLUSIVE*"])


def test_a_kill_during_reruns_loses_nothing(project):
    save_baseline(project, 5)
    project.write(
        "test_agent.py",
        FIRST
        + """
import time

def test_agent(android_task, emulator, agent):
    if android_task.trial == 2 and first("waiting"):
        time.sleep(600)
    assert emulator.run(agent, android_task).success
""",
    )
    command = [sys.executable, "-m", "pytest", GATE, IDLE, "--droid-out=run"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as killed:
        try:
            wait_until((project.path / "waiting").exists)
        finally:
            killed.kill()
    assert outcomes(project, "run") == {"T0-0": ["failure"], "T0-1": ["failure"]}

    result = project.run(GATE, IDLE, "--droid-resume=run")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["REGRESSION: T0 got worse."])
    assert [line["rerun"] for line in project.metrics("run")] == [0, 1, 2, 3]


def test_the_command_of_a_rerun_plays_its_instance(project):
    save_baseline(project, 5)
    project.run(GATE, IDLE)
    (second,) = (line for line in reruns(project) if line["trial"] == 2)
    project.run(*shlex.split(second["command"])[1:]).assert_outcomes(failed=1)
    assert outcomes(project) == {"T0-2": ["failure"]}


SHARED_FIXTURES = """
import pytest

def note(text):
    with open("events", "a") as events:
        print(text, file=events)

@pytest.fixture(scope="session", autouse=True)
def costly():
    note("built")
    yield
    note("torn-down")

def pytest_runtest_logstart(nodeid):
    note("started")
"""


def test_session_fixtures_outlast_the_reruns_of_the_last_item(project):
    save_baseline(project, 5)
    project.write("conftest.py", SHARED_FIXTURES)
    project.run(GATE, IDLE).assert_outcomes(failed=1)
    events = (project.path / "events").read_text().split()
    assert events == ["started", "built", "started", "started", "started", "torn-down"]


def test_session_fixtures_outlast_a_repeat_of_the_last_item(project, simulator):
    use_quick_tasks(project, 5)
    project.write("conftest.py", SHARED_FIXTURES)
    simulator.faults["sim-0"].inject("drop", 1, "am start")
    project.run(*attached(simulator)).assert_outcomes(passed=1)
    events = (project.path / "events").read_text().split()
    assert events == ["started", "built", "started", "torn-down"]


@pytest.mark.parametrize("workers", [(), ("-n1",)])
def test_a_session_fixture_that_fails_to_tear_down_is_an_error(project, workers):
    use_quick_tasks(project, 5)
    project.write("conftest.py", SHARED_FIXTURES.replace('note("torn-down")', "1 / 0"))
    result = project.run(*workers)
    result.assert_outcomes(passed=1, errors=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED


def test_reruns_between_modules_get_the_right_fixtures(project):
    save_baseline(project, 5)
    project.write("test_later.py", "def test_plain(): pass")
    project.run(GATE, IDLE).assert_outcomes(passed=1, failed=1)


CHECKS = {
    "assert": "assert episode.success",
    "subtests": "with subtests.test('goal'): assert episode.success",
    "fail": "episode.success or pytest.fail('it failed')",
}


@pytest.mark.parametrize("check", CHECKS.values(), ids=CHECKS)
def test_every_way_to_fail_a_test_counts_as_an_assertion_does(project, check):
    save_baseline(project, 5, 5, passed=[False] * 5)
    project.write(
        "test_agent.py",
        f"""
        import pytest

        def test_agent(android_task, emulator, agent, subtests):
            episode = emulator.run(agent, android_task)
            {check}
        """,
    )
    excused = project.run(GATE, IDLE, "-kT0")
    assert (excused.ret, excused.parseoutcomes()["xfailed"]) == (0, 1)
    assert [line["verdict"] for line in project.metrics()] == ["failed"]
    assert project.run(IDLE, "-kT0").ret == pytest.ExitCode.TESTS_FAILED
    saving = project.run(IDLE, "--droid-save-baseline=other.json", "--droid-trials=1")
    saving.stdout.fnmatch_lines(["Saved 2 tasks*0 of 2 trials passed*"])


def test_subtests_of_reruns_are_not_reported(project):
    save_baseline(project, 5)
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent, subtests):
            emulator.run(agent, android_task)
            with subtests.test("goal"):
                assert android_task.trial != 0
        """,
    )
    for workers in ((), ("-n1",)):
        result = project.run(GATE, "--junitxml=junit.xml", *workers)
        assert (result.ret, result.parseoutcomes()["xfailed"]) == (0, 1)
        assert not list(ElementTree.parse(project.path / "junit.xml").iter("failure"))


@pytest.mark.parametrize("flag", ["--fixtures", "--fixtures-per-test", "--setup-plan", "--co"])
def test_looking_at_a_project_starts_no_run(project, flag):
    result = project.run(flag, "--droid-device=avd:Absent")
    assert result.ret == 0
    assert not (project.path / "droid-runs").exists()


@pytest.mark.parametrize("ini", [None, "my suites/some tasks.py", '"my suites/some tasks.py"'])
def test_a_suite_may_have_spaces_in_its_path(project, ini):
    use_quick_tasks(project, 5)
    project.write("my suites/some tasks.py", (project.path / "quick.py").read_text())
    project.configure(droid_suite=ini)
    typed = [] if ini else ["--droid-suite=my suites/some tasks.py,builtin", "-kT0"]
    assert project.run(*typed).parseoutcomes()["passed"] == 1


def test_names_of_suites_may_still_be_separated_by_spaces(project):
    use_quick_tasks(project, 5)
    result = project.run("--droid-suite=quick builtin", "--co", "-q")
    result.stdout.fnmatch_lines(["20 tests collected*"])


FULL_DISK = """
import errno
from pathlib import Path

import pytest

@pytest.fixture(autouse=True)
def full_disk(android_task):
    if android_task.name != "T1" or Path("mended").exists():
        return
    run = Path("run").resolve()
    open_file = Path.open

    def open_on_full_disk(path, mode="r", *args, **kwargs):
        if run in path.parents and {only!r} in path.name and mode != "rb":
            raise OSError(errno.ENOSPC, "No space left on device")
        return open_file(path, mode, *args, **kwargs)

    Path.open = open_on_full_disk
"""


@pytest.mark.parametrize(("only", "workers"), [("", ()), ("metrics", ()), (".png", ("-n1",))])
def test_a_full_disk_gives_one_error_and_a_run_that_resumes(project, only, workers):
    use_quick_tasks(project, 7, 6, 5)
    project.write("conftest.py", FULL_DISK.format(only=only))
    result = project.run("--droid-out=run", "--junitxml=junit.xml", *workers, subprocess=True)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(
        ["*Interrupted: cannot write to the run folder: No space left*", "*--droid-resume *run*"]
    )
    result.stdout.no_fnmatch_line("*INTERNALERROR*")
    assert len(list(ElementTree.parse(project.path / "junit.xml").iter("testcase"))) == 2
    assert "failure" not in {line["outcome"] for line in project.metrics("run")}

    project.write("mended", "")
    project.run("--droid-resume=run").assert_outcomes(passed=3)
    assert outcomes(project, "run")["T0-0"] == ["success"]


@pytest.mark.parametrize("dist", ["load", "loadfile"])
def test_reruns_are_spread_over_free_workers_and_none_is_wasted(project, dist):
    save_baseline(project, 5)
    project.write(
        "test_agent.py",
        """
        import os
        from pathlib import Path
        import time

        def test_agent(android_task, emulator, agent):
            Path(f"trial-{android_task.trial}").write_text(os.environ["PYTEST_XDIST_WORKER"])
            deadline = time.monotonic() + 60
            while android_task.trial == 2 and not Path("trial-3").exists():
                assert time.monotonic() < deadline, "no other worker took the next rerun"
                time.sleep(0.05)
            assert emulator.run(agent, android_task).success
        """,
    )
    workers = "-n4" if dist == "load" else "-n2"
    result = project.run(GATE, IDLE, workers, f"--dist={dist}", "--junitxml=junit.xml")
    result.assert_outcomes(failed=1)
    assert sorted(line["rerun"] for line in project.metrics()) == [0, 1, 2, 3]
    assert len({(project.path / f"trial-{trial}").read_text() for trial in (2, 3)}) == 2
    cases = ElementTree.parse(project.path / "junit.xml").iter("testcase")
    assert [case.get("name") for case in cases] == ["test_agent[T0-0]"]


@pytest.mark.parametrize("dist", ["load", "loadfile"])
def test_a_crash_in_a_rerun_costs_only_that_attempt(project, dist):
    save_baseline(project, 5)
    project.write(
        "test_agent.py",
        FIRST
        + """
def test_agent(android_task, emulator, agent):
    if android_task.trial == 1 and first("crashed"):
        os._exit(1)
    assert emulator.run(agent, android_task).success
""",
    )
    project.run(GATE, IDLE, "-n1", f"--dist={dist}").assert_outcomes(failed=1)
    played = Counter((line["rerun"], line["outcome"]) for line in project.metrics())
    assert played == Counter([(1, "error"), *((number, "failure") for number in range(4))])


def test_a_crash_after_a_stored_episode_does_not_play_it_again(project):
    use_quick_tasks(project, 5)
    project.write(
        "conftest.py",
        """
        import os
        from pytest_droidagent.runner.worker import Worker

        Worker.advise = lambda *_: os._exit(1)
        """,
    )
    project.run(IDLE, "-n1").assert_outcomes(failed=1)
    assert outcomes(project) == {"T0-0": ["failure"]}


def test_half_an_emoji_in_an_exception_reaches_the_controller(project):
    use_quick_tasks(project, 5)
    project.write("odd.py", r"def agent(goal): raise ValueError('half \ud83d')")
    project.run("--droid-agent=odd:agent", "-n1").assert_outcomes(failed=1)
    assert [line["error"] for line in project.metrics()] == [r"ValueError: half \ud83d"]
