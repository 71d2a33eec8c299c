"""Unmodified android_world tasks on the simulated phone, judged by their own checkers."""

import re
import shutil
import tempfile
import time

import pytest

from pytest_droidagent.androidworld import known
from pytest_droidagent.androidworld.solutions import SOLUTIONS
from pytest_droidagent.core.errors import TaskUnavailable
from pytest_droidagent.runner import suites
from pytest_droidagent.runner.episode import new_episode
from tests.support import other_apps

pytestmark = pytest.mark.android_world

OUR_APPS = {"settings", "contacts", "files", "markor", "pro expense"}


@pytest.fixture
def specs(_imported):
    return {spec.name: spec for spec in suites.load(["android_world"])}


def test_every_task_of_the_five_apps_has_a_solution(specs):
    playable = {name for name, spec in specs.items() if {*spec.apps} <= OUR_APPS}
    assert playable - known.ALREADY_DONE == SOLUTIONS.keys()
    assert len(SOLUTIONS.keys() - {"TurnOnWifiAndOpenApp"}) == 29


def test_scripted_solves_them_and_idle_does_not(project):
    names = ",".join(SOLUTIONS.keys() - {"TurnOnWifiAndOpenApp"})
    arguments = "--droid-suite=android_world", f"--droid-tasks={names}"
    project.run(*arguments).assert_outcomes(passed=29)
    project.run(*arguments, "--droid-agent=idle").assert_outcomes(failed=29)


def test_an_instance_that_names_a_missing_app_is_skipped(specs, device):
    opened, reasons = set(), set()
    for trial in range(8):
        task = specs["TurnOnWifiAndOpenApp"].instance(device, 30, trial)
        try:
            with task.active():
                opened.add(task.params["app_name"])
        except TaskUnavailable as reason:
            reasons.add(str(reason).rpartition(" the app ")[2])
    assert {"contacts", "settings"} >= opened != set()
    assert {"camera", "clock", "dialer"} >= reasons != set()


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="android_world makes its songs with ffmpeg")
def test_all_116_are_set_up_checked_and_torn_down(specs, phone, device, monkeypatch, tmp_path):
    other_apps.install(phone)
    sleep = time.sleep  # the tasks sleep for almost two minutes in all
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.01)))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    rewards, flagged, errors = {}, set(), {}
    for name, spec in specs.items():
        task = spec.instance(device, 30, 0)
        try:
            with task.active():
                # These checks raise unless the app has run, and made its files again.
                if name in ("OsmAndTrack", "RetroPlayingQueue"):
                    device.launch(spec.apps[0])
                rewards[name] = task.check(None)
                flagged |= {name} if known.passes_idle(new_episode(task)) else set()
        except Exception as error:
            errors[name] = str(error)
    assert errors == {}
    assert len(rewards) == 116
    assert flagged == known.ALREADY_DONE | {"RecipeDeleteMultipleRecipesWithConstraint"}
    assert {name for name, reward in rewards.items() if reward} == flagged


def test_the_audit_finds_the_tasks_that_pass_idle(specs, droidagent):
    system = ",".join(name for name in specs if name.startswith("System"))
    code, said = droidagent("audit", "--settle=0", "--tasks", system)
    assert code == 1
    assert {*re.findall(r"^(\w+), idle:", said, re.MULTILINE)} == known.ALREADY_DONE
    assert "12 audited on the simulated phone, 6 with findings, 1 skipped" in said


def test_a_run_flags_them(project):
    agent = "class Agent:\n    def step(self, *seen): return {'action_type': 'navigate_home'}"
    project.write("home.py", agent)
    tasks = "--droid-tasks=SystemWifiTurnOnVerify,SystemWifiTurnOn"
    result = project.run("--droid-suite=android_world", "--droid-agent=home:Agent", tasks)
    result.stdout.fnmatch_lines(["Known to pass with no action *: SystemWifiTurnOnVerify"])
    assert [len(line["notes"]) for line in project.metrics()] == [0, 1]
