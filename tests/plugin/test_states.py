import json
import shutil

import pytest

WIFI, CONTACT = "--droid-tasks=SystemWifiTurnOn", "--droid-tasks=ContactsAddContact"
UPDATE = "--snapshot-update"
COMPARES = """
def test_agent(android_task, emulator, agent, essential_states):
    assert emulator.run(agent, android_task) == essential_states
"""
NO_CHECK = """
from pytest_droidagent import Task

class OpenSettings(Task):
    goal = "Open Settings."

    def solution(self):
        return [{"action_type": "open_app", "app_name": "Settings"}]
"""


@pytest.fixture
def example(fixtures):
    return fixtures.parent / "examples" / "quickstart"


@pytest.fixture
def project(project, example):
    shutil.copy(example / "test_agent.py", project.path)
    return project


@pytest.fixture
def wifi(project, example):
    """The learned file of one task."""
    name = "states/builtin/SystemWifiTurnOn.yaml"
    return project.write(name, (example / name).read_text())


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.yaml")}


def test_the_example_passes(project, example):
    shutil.copytree(
        example, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("droid-runs")
    )
    project.run("-k", "ContactsAdd or MarkorChange", "--droid-seed=1").assert_outcomes(passed=2)
    assert len(files(example / "states")) == 19


def test_one_update_serves_other_seeds_and_workers_learn_the_same(project):
    result = project.run(CONTACT, UPDATE, "--droid-trials=2", "-n2")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(
        ["Wrote */states/builtin/ContactsAddContact.yaml, from 2 episodes."]
    )
    project.run(CONTACT, UPDATE, "--droid-trials=2", "--droid-states-dir=serial")
    assert files(project.path / "serial") == files(project.path / "states")
    project.run(CONTACT, "--droid-seed=5", "-n2").assert_outcomes(passed=1)
    assert project.metrics()[0]["progress"] == [2, 2]


@pytest.mark.android_world
def test_android_worlds_tasks(project):
    project.configure(droid_suite="android_world")
    project.run(CONTACT, WIFI, UPDATE).assert_outcomes(passed=2)
    project.run(CONTACT, WIFI, "--droid-seed=5", "-n2").assert_outcomes(passed=2)
    assert len(files(project.path / "states" / "android_world")) == 2


def test_a_failure_says_how_far_the_episode_came(project, wifi):
    result = project.run(WIFI, "--droid-max-steps=3")
    result.stdout.fnmatch_lines(
        [
            "*- essential states -*",
            "1 of 2 essential states reached; missed: Wi-Fi is on",
            "  reached   The app is open (after step 1)",
            "closest screen: after step 3, *SubSettings, *.png",
            "  expected  present: *checked: true}",
            "  found     *checked: false}",
        ]
    )
    (line,) = project.metrics()
    record = json.loads((project.last_run / line["trace"] / "states.json").read_bytes())
    assert (line["progress"], record["missed"]["screen"]) == ([1, 2], 3)


def test_a_failed_episode_is_never_stored_and_nothing_is_deleted(project, wifi, droidagent):
    project.write("test_agent.py", COMPARES)
    project.write("states/builtin/Z.yaml", "x")
    before = files(project.path)
    project.run(WIFI, CONTACT, UPDATE, "--droid-agent=idle").assert_outcomes(failed=2)
    trace = project.last_run / project.metrics()[0]["trace"]
    assert droidagent("states", "learn", trace, "-o", project.path / "new.yaml")[0] == 2
    project.run(UPDATE, "--collect-only")
    assert files(project.path) == before


def test_hand_edits_survive_until_consent_is_given(project, wifi):
    learned = wifi.read_text()
    wifi.write_text(kept := learned + "  - never: {present: Crash}  # seen in 2.1\n")
    project.run(WIFI, UPDATE, "--droid-states-overwrite").assert_outcomes(passed=1)
    assert wifi.read_text() == kept
    wifi.write_text(stale := learned + "  - checks: {present: Gone}\n")
    result = project.run(WIFI, UPDATE)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*edited by hand, so only --droid-states-overwrite replaces it"])
    assert wifi.read_text() == stale
    project.run(WIFI, UPDATE, "--droid-states-overwrite").assert_outcomes(passed=1)
    assert wifi.read_text() == learned


def test_a_learned_file_that_no_longer_matches_is_learned_anew(project, wifi, example):
    learned = wifi.read_text()
    shutil.copy(example / "states/builtin/ContactsAddContact.yaml", wifi)
    project.run(WIFI, "--snapshot-update-new-only").assert_outcomes(failed=1)
    project.run(WIFI, UPDATE).assert_outcomes(passed=1)
    assert wifi.read_text() == learned


def test_pruning_removes_only_learned_files_of_tasks_that_are_gone(project, wifi):
    for name in ("builtin/Gone", "builtin/SystemWifiTurnOff", "other/Gone2"):
        project.write(f"states/{name}.yaml", wifi.read_text())
    project.write("states/builtin/Mine.yaml", "states: [checks: {present: A}]")
    before = files(project.path).keys()
    project.run(WIFI, "--droid-states-prune", "--droid-agent=idle")
    assert before - files(project.path).keys() == {"Gone.yaml"}


def test_a_missing_file_is_no_failed_assertion(project):
    result = project.run(WIFI)
    result.stdout.fnmatch_lines(["*has no state file*--snapshot-update*"])
    assert (result.ret, project.metrics()[0]["verdict"]) == (1, "broken")
    assert not (project.path / "states").exists()


def test_a_malformed_file_is_refused_before_anything_starts(project, wifi):
    wifi.write_text("states:\n  - checks: {presnt: A}")
    result = project.run(WIFI, UPDATE)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*SystemWifiTurnOn.yaml, line 2: unknown key 'presnt'*"])
    assert not (project.path / "droid-runs").exists()


def test_a_task_without_a_check_is_judged_by_its_file_which_no_update_touches(project, droidagent):
    project.write("mine.py", NO_CHECK)
    project.configure(droid_suite="mine")
    project.run(UPDATE).assert_outcomes(errors=1)
    assert not (project.path / "states").exists()
    trace, first = project.last_run / project.metrics()[0]["trace"], project.path / "first.yaml"
    assert droidagent("states", "learn", trace, "-o", first)[0] == 0
    assert "com.android.settings" in first.read_text()
    source = "states: [checks: [present: Search settings, installed: com.android.settings]]"
    path = project.write("states/mine/OpenSettings.yaml", source)
    project.run(UPDATE).assert_outcomes(passed=1)
    project.run(UPDATE, "--droid-states-overwrite", "--droid-agent=idle").assert_outcomes(failed=1)
    assert (project.metrics()[0]["reward"], path.read_text()) == (0, source)


def test_states_that_could_not_be_seen_are_reported_and_not_learned(project, wifi):
    project.write(
        "conftest.py",
        """
        import pytest
        from pytest_droidagent.agents.live import LiveEpisode

        @pytest.fixture(autouse=True)
        def unseen(monkeypatch, finish=LiveEpisode.finish):
            def finish_unseen(live):
                finish(live)
                episode = live.episode
                episode.steps_seen, episode.steps = False, []
                episode.screens = [episode.screens[0], episode.screens[-1]]

            monkeypatch.setattr(LiveEpisode, "finish", finish_unseen)
        """,
    )
    result = project.run(WIFI, CONTACT, UPDATE)
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["Episodes with states that could not be observed: 2."])
    assert [line["progress"] for line in project.metrics()] == [None, None]
    assert list(files(project.path)) == [wifi.name]


def test_a_run_learns_no_states_that_an_idle_agent_would_pass(project):
    waits = NO_CHECK.replace('"open_app", "app_name": "Settings"', '"navigate_home"')
    project.write("mine.py", waits + "\n    def check(self, device):\n        return True\n")
    project.write("test_agent.py", COMPARES)
    result = project.run("--droid-suite=mine", UPDATE)
    result.stdout.fnmatch_lines(["Could not write *: an agent that does nothing would pass*"])
    assert result.ret != 0
    assert files(project.path / "states") == {}
