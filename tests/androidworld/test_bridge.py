"""The bridge, against the real android_world."""

import json
import random

import pytest

from pytest_droidagent.androidworld.loading import load
from pytest_droidagent.runner import suites
from tests.support import other_apps

pytestmark = pytest.mark.android_world

UPSTREAM_AGENTS = '''
import json
import re

import pytest
from android_world.agents import m3a, t3a


class Replies:
    """A model that knows the way, and reads the indices from the prompt."""

    def __init__(self, task):
        self.moves = [*task.solution(), {"action_type": "status", "goal_status": "complete"}]

    def predict(self, prompt, images=None):
        if "summerize" in prompt or "summarize" in prompt:
            return "It worked.", None, "raw"
        move = dict(self.moves.pop(0))
        for name, value in move.pop("target", {}).items():
            found = rf"UI element (\\d+): .*{name}\\w*\\W+{re.escape(value)}['\\"]"
            move["index"] = int(re.search(found, prompt)[1])
        return f"Reason: it is next.\\nAction: {json.dumps(move)}", None, "raw"

    predict_mm = predict


@pytest.fixture(params=["T3A", "M3A"])
def agent(request, android_world_env, android_task):
    if request.param == "T3A":
        return t3a.T3A(android_world_env, Replies(android_task))
    return m3a.M3A(android_world_env, Replies(android_task), wait_after_action_seconds=0)
'''
TWO = ("--droid-suite=android_world", "--droid-tasks=SystemWifiTurnOn,ContactsAddContact")


@pytest.mark.parametrize(
    ("family", "count"),
    [
        ("android_world", 116),
        ("android", 91),
        ("information_retrieval", 25),
        ("miniwob", 92),
        ("miniwob_subset", 62),
    ],
)
def test_every_family_collects(project, family, count):
    result = project.run("--collect-only", "-q", f"--droid-suite={family}")
    result.stdout.fnmatch_lines([f"{count} tests collected*"])


def test_it_is_the_default_suite_and_has_keywords(project):
    project.configure(droid_suite=None)
    result = project.run("--collect-only", "-k", "markor and easy")
    result.stdout.fnmatch_lines(["droidagent: suite android_world,*", "*MarkorCreateFolder-0*"])
    result.stdout.no_fnmatch_line("*MarkorMergeNotes*")


@pytest.mark.parametrize("seed", [30, 7, 123456])
def test_goals_and_budgets_are_upstreams(device, phone, monkeypatch, seed):
    other_apps.install(phone)  # some instances name an app
    registry = load("registry").TaskRegistry().get_registry("android_world")
    theirs = load("suite_utils").create_suite(registry, n_task_combinations=2, seed=seed)
    for task in registry.values():
        monkeypatch.setattr(task, "initialize_task", lambda self, env: None)
    monkeypatch.setattr(device, "go_home", lambda: None)
    specs = suites.load(["android_world"])
    assert [spec.name for spec in specs] == list(theirs)
    for spec in specs:
        for trial, expected in enumerate(theirs[spec.name]):
            ours = spec.instance(device, seed, trial)
            ours.setup()
            assert ours.max_steps == int(10 * expected.complexity)
            assert ours.params["seed"] == expected.params["seed"]
            if spec.name != "MarkorCreateFolder":  # named after the wall clock
                assert ours.goal == expected.goal


def test_unmodified_t3a_and_m3a_solve_upstream_tasks(project):
    project.write("conftest.py", UPSTREAM_AGENTS)
    project.run("-n2", *TWO).assert_outcomes(passed=4)
    for line in project.metrics():
        assert line["agent"] in line["variant"]
        assert (line["reward"], line["ending"]) == (1, "done")
        assert line["steps"] == {"SystemWifiTurnOn": 5, "ContactsAddContact": 7}[line["task"]]
        stored = json.loads((project.last_run / line["trace"] / "episode.json").read_bytes())
        assert stored["steps"][0]["action"]["action_type"] == "open_app"
        assert stored["steps"][0]["thought"] == "it is next."


def test_idle_fails_and_scripted_passes(project):
    project.run(*TWO, "--droid-agent=idle").assert_outcomes(failed=2)
    project.run(*TWO, "-W", "error", subprocess=True).assert_outcomes(passed=2)


def test_a_task_whose_app_is_missing_is_skipped(project):
    result = project.run("--droid-suite=android_world", "-k", "CameraTakePhoto", "-rs")
    result.assert_outcomes(skipped=1, deselected=115)
    result.stdout.fnmatch_lines(["*the simulated phone does not have the app camera"])


def test_the_global_generator_is_left_alone(device):
    (spec,) = [s for s in suites.load(["android_world"]) if s.name == "ContactsAddContact"]
    before = random.getstate()
    with (task := spec.instance(device, 30, 0)).active():
        assert task.params["seed"] == 1155463587
        assert random.getstate() == before
    assert random.getstate() == before


def test_each_worker_has_its_own_temp_folder(project):
    project.write(
        "conftest.py",
        """
        import os
        from pathlib import Path
        from android_world.task_evals.utils import user_data_generation
        from android_world.utils import file_utils

        def pytest_runtest_call():
            assert user_data_generation._TMP == file_utils.get_local_tmp_directory()
            Path(f"temp-{os.getpid()}").write_text(user_data_generation._TMP)
        """,
    )
    project.run("-n2", *TWO).assert_outcomes(passed=2)
    assert len({path.read_text() for path in project.path.glob("temp-*")}) == 2


def test_a_device_error_that_t3a_swallows_is_still_an_error(project, simulator, phone):
    def drop(call):
        if call.args[0] == "tap":
            raise EOFError
        return real(call)

    real, phone.commands["input"] = phone.commands["input"], drop
    project.write("conftest.py", UPSTREAM_AGENTS)
    where = ("--droid-device=sim-0", f"--droid-adb-server=127.0.0.1:{simulator.port}")
    result = project.run(*TWO, *where, "-k", "T3A and Wifi")
    result.assert_outcomes(errors=1)
    assert {line["outcome"] for line in project.metrics()} == {"error"}
