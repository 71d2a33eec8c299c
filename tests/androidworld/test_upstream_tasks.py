"""Unmodified android_world tasks on the simulated phone, judged by their own checkers."""

import re
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from pytest_droidagent.androidworld import known
from pytest_droidagent.androidworld.solutions import SOLUTIONS, basics, recipes, sms
from pytest_droidagent.core.errors import TaskUnavailable
from pytest_droidagent.devices import apps
from pytest_droidagent.runner import suites
from pytest_droidagent.runner.episode import new_episode
from tests.support import other_apps

pytestmark = pytest.mark.android_world

ROOT = Path(__file__).parents[2]
#: Saved by the first release, whose phone skipped the recipe tasks.
RELEASED_BASELINE = ROOT / "fixtures/formats/baseline-1-android-world.json"
GIVES_UP_ON_RECIPES = """
from pytest_droidagent.agents.scripted import Scripted

def test_task(emulator, android_task):
    moves = [] if "Recipe" in android_task.name else android_task.solution()
    assert emulator.run(Scripted(moves), android_task).success
"""


@pytest.fixture
def specs(_imported):
    return {spec.name: spec for spec in suites.load(["android_world"])}


@pytest.fixture
def short_sleeps(monkeypatch):
    """The tasks sleep for almost two minutes in all."""
    sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.01)))


@pytest.fixture
def lacking(specs, phone):
    """For each task, the packages that it needs and the phone lacks."""
    return {
        name: {*map(apps.package_of, spec.apps)} - phone.apps.keys() for name, spec in specs.items()
    }


def documented(heading):
    """Return the first cell of each task's row, in the manual's table with this heading."""
    table = (
        (ROOT / "docs/reference/simulator.md")
        .read_text()
        .partition(heading)[2]
        .partition("\n\n")[0]
    )
    rows = re.findall(r"(?m)^\| (.*?) \| (.*) \|$", table)
    return {task: cell for cell, tasks in rows for task in re.findall(r"`(\w+)`", tasks)}


def test_every_task_that_runs_has_a_solution_and_the_gate_knows_the_others(lacking):
    playable = {name for name, packages in lacking.items() if not packages}
    assert len(playable) == 71
    assert playable - known.ALREADY_DONE == SOLUTIONS.keys()
    assert {name for name in lacking if not known.simulator_lacks(name)} == playable


def test_the_second_edition_brought_the_tasks_of_the_hidden_apps(specs, lacking, phone):
    hidden = {package for package, app in phone.apps.items() if app.hidden}
    for name in (name for name, packages in lacking.items() if not packages):
        needs_hidden = hidden & {*map(apps.package_of, specs[name].apps)}
        assert known.simulator_edition_of(name) == (2 if needs_hidden else 1), name


def test_the_manual_lists_what_runs_and_what_the_others_lack(specs, lacking):
    runs = documented("| Tasks that run |")
    assert {task: apps.package_of(app) for task, app in runs.items()} == {
        name: apps.package_of(spec.apps[0]) for name, spec in specs.items() if not lacking[name]
    }
    skipped = documented("| Tasks that are skipped |")
    assert {task: {*map(apps.package_of, cell.split(", "))} for task, cell in skipped.items()} == {
        name: packages for name, packages in lacking.items() if packages
    }


def test_scripted_solves_them_and_idle_does_not(project):
    names = ",".join(basics.SOLUTIONS.keys() - {known.NAMES_AN_APP})
    arguments = "--droid-suite=android_world", f"--droid-tasks={names}"
    project.run(*arguments).assert_outcomes(passed=29)
    project.run(*arguments, "--droid-agent=idle").assert_outcomes(failed=29)


def test_scripted_solves_the_recipe_and_sms_tasks(project, short_sleeps):
    """The test of all 116 shows that they do not pass with no action."""
    tasks = f"--droid-tasks={','.join([*recipes.SOLUTIONS, *sms.SOLUTIONS])}"
    # At the default seed, one of them has nothing to delete.
    project.run("--droid-suite=android_world", tasks, "--droid-seed=1").assert_outcomes(passed=18)


def test_a_released_baseline_stays_green_when_the_added_tasks_fail(project):
    shutil.copy(RELEASED_BASELINE, project.path / "baseline.json")
    project.write("test_agent.py", GIVES_UP_ON_RECIPES)
    tasks = "--droid-tasks=TurnOnWifiAndOpenApp,OpenAppTaskEval,RecipeDeleteSingleRecipe"
    result = project.run("--droid-suite=android_world", "--droid-baseline=baseline.json", tasks)
    result.assert_outcomes(passed=1, skipped=1, xfailed=1)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        [
            "PASS: * Not played: OpenAppTaskEval. New: RecipeDeleteSingleRecipe.",
            "*Add with: pytest * --droid-tasks=RecipeDeleteSingleRecipe * baseline.json",
        ]
    )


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
def test_all_116_are_set_up_checked_and_torn_down(
    specs, phone, device, monkeypatch, tmp_path, short_sleeps
):
    other_apps.install(phone)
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
