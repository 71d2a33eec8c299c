"""Checkpoints that the real android_world writes are read as traces."""

import pytest

from pytest_droidagent.storage.traces import read_trace
from tests.androidworld.test_bridge import UPSTREAM_AGENTS

pytestmark = pytest.mark.android_world

PLAYS_AND_SAVES = """
from android_world import checkpointer, episode_runner

def test_agent(android_task, agent):
    played = episode_runner.run_episode(android_task.goal, agent)
    episode = {
        "goal": android_task.goal,
        "task_template": "SystemWifiTurnOn",
        "is_successful": 1.0,
        "episode_data": played.step_data,
    }
    checkpointer.IncrementalCheckpointer("saved").save_episodes([episode], agent.name)
"""


def test_the_checkpoints_of_m3a_and_t3a(project, droidagent):
    project.write("conftest.py", UPSTREAM_AGENTS)
    project.write("test_agent.py", PLAYS_AND_SAVES)
    project.run("--droid-suite=android_world", "--droid-tasks=SystemWifiTurnOn")
    saved = project.path / "saved"
    for name in ("M3A", "T3A"):
        episode = read_trace(saved / f"{name}.pkl.gz")
        kinds = [step.action.action_type for step in episode.steps]
        assert kinds == ["open_app", "click", "click", "click", "status"]
        assert episode.steps[1].target == "Network & internet"
        assert episode.screens[0].size == (1080, 2400)
        assert all(screen.screenshot for screen in episode.screens)
    states = project.path / "wifi.yaml"
    assert droidagent("states", "learn", saved, "-o", states)[0] == 0
    assert "checked: true" in states.read_text()
