"""The agents of this package and of its examples, on a phone with a real one's habits."""

import shlex
import shutil
import sys

import adbutils
import pytest

from pytest_droidagent.agents import stepping
from pytest_droidagent.agents.blackbox import play as black_box
from pytest_droidagent.agents.scripted import BACK, DONE, Scripted
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.devices.settle import Settling
from tests.support.model_server import ModelServer
from tests.support.s2_model import S2Model

ROUTE = ["Settings", "Network & internet", "Internet", "Wi-Fi", "DONE"]
EXAMPLES = [f"cmd:{shlex.quote(sys.executable)} adb_agent.py {{goal}}", "sdk_agent:run"]


@pytest.mark.parametrize("agent", EXAMPLES, ids=["adb", "sdk"])
def test_the_example_black_boxes_solve_a_task(
    project, realistic_options, monkeypatch, request, agent
):
    def next_label(call):
        return ROUTE[sum(message["role"] == "assistant" for message in call.body["messages"])]

    examples = request.config.rootpath / "examples/black_box"
    shutil.copytree(examples, project.path, dirs_exist_ok=True)
    with ModelServer(next_label) as server:
        server.use(monkeypatch)
        arguments = ["--droid-tasks=SystemWifiTurnOn", f"--droid-agent={agent}"]
        arguments.append("--droid-observe=resident")
        project.run(*realistic_options, *arguments).assert_outcomes(passed=1)
    (result,) = project.metrics()
    assert (result["steps"], result["device"]["observation"]) == (4, "resident")


def test_s2_fills_in_forms_with_no_hints_under_a_keyboard(project, realistic_options, monkeypatch):
    with ModelServer(S2Model()) as server:
        server.use(monkeypatch)
        tasks = "--droid-tasks=ContactsAddContact,MarkorCreateFolder"
        result = project.run(*realistic_options, tasks, "--droid-agent=s2", "--droid-observe=adb")
    result.assert_outcomes(passed=2)
    assert not any("hint=" in call.text for call in server.calls)
    assert [line["replans"] for line in project.metrics()] == [0, 0]


def test_screenshots_alone_are_not_taken_of_a_splash(
    start_episode, realistic_device, realistic_phone, tmp_path
):
    def agent(goal):
        adbutils.adb.device().shell("am start -n com.android.settings/.Settings")

    live = start_episode(realistic_device)
    black_box.play(agent, live, adb="adb", watch="screenshots", folder=tmp_path, log=print)
    settled = Screen(screenshot=realistic_phone.settled_png())
    assert live.episode.screens[-1].pixel_fingerprint == settled.pixel_fingerprint


def play(live, *moves):
    stepping.play(Scripted(moves).step, live)
    live.finish()
    return live.episode


def tap(text):
    return {"action_type": "click", "target": {"text": text}}


def test_a_step_costs_one_dump_and_a_closing_claim_none(
    start_episode, realistic_device, realistic_phone
):
    realistic_device.observe()
    dumps = realistic_phone.counts["dumps"]
    answer = {"action_type": "answer", "text": "42"}
    episode = play(start_episode(realistic_device), *map(tap, ROUTE[:3]), answer)
    assert (len(episode.steps), len(episode.screens)) == (5, 6)
    assert realistic_phone.counts["dumps"] - dumps == 3


def test_a_screen_that_has_just_settled_is_not_looked_at_again(start_episode, device):
    device.settling = Settling(patience=600)
    live = start_episode(device)
    first = live.observe()
    live.act(DONE)
    live.finish()
    assert live.episode.screens == [first, first]
    device.shell("svc wifi enable")
    assert live.observe() is not first


def test_the_scripted_agent_goes_back_again_if_the_keyboard_took_the_first(
    start_episode, realistic_device
):
    moves = [tap("Settings"), tap("Search settings"), BACK, tap("Network & internet")]
    episode = play(start_episode(realistic_device), *moves)
    assert [step.action for step in episode.steps].count(BACK) == 2
    assert episode.screens[-1].find(text="Internet")
