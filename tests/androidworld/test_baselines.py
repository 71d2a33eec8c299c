"""T3A and M3A on our client."""

import json
import re
from types import SimpleNamespace

import pytest

from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.androidworld import baselines, loading
from pytest_droidagent.androidworld.agent import play
from pytest_droidagent.core.episode import Episode
from tests.support.model_server import KEY, ModelServer, failure

pytestmark = pytest.mark.android_world
WIFI = ("--droid-suite=android_world", "--droid-tasks=SystemWifiTurnOn")


def knows_the_way(call):
    if call.text.endswith("Summary of this step: "):
        return "It worked."
    done = call.text.count("It worked.")
    action = {"action_type": "open_app", "app_name": "Settings"}
    if done > 3:
        action = {"action_type": "status", "goal_status": "complete"}
    elif done:
        text = ("Network & internet", "Internet", "Wi-Fi")[done - 1]
        index = re.search(rf"UI element (\d+): .*text\W+{text}['\"]", call.text)[1]
        action = {"action_type": "click", "index": int(index)}
    return f"Reason: it is next.\nAction: {json.dumps(action)}"


@pytest.mark.parametrize(("name", "images"), [("t3a", 0), ("m3a", 2)])
def test_they_solve_a_task_with_upstreams_settings(project, monkeypatch, name, images):
    pauses = []
    monkeypatch.setattr(loading.load("agents.m3a"), "time", SimpleNamespace(sleep=pauses.append))
    with ModelServer(knows_the_way) as server:
        server.use(monkeypatch)
        result = project.run(*WIFI, f"--droid-agent={name}", "--droid-model=gpt-4o")
    result.assert_outcomes(passed=1)
    (line,) = project.metrics()
    assert (line["agent"], line["model"], line["tokens"]) == (name, "gpt-4o", 9 * 110)
    assert {role: used["calls"] for role, used in line["usage"].items()} == {
        "action": 5,
        "summary": 4,
    }
    for call in server.calls:
        assert (call.body["temperature"], call.body["max_completion_tokens"]) == (0, 1000)
        assert [url[:15] for url in call.images] == ["data:image/jpeg"] * images
    assert pauses == [2.0] * 4 * (name == "m3a")
    stored = (path.read_bytes() for path in project.last_run.rglob("*") if path.is_file())
    assert not any(KEY.encode() in data for data in stored)


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (failure(503), "error"),
        (failure(400, code="content_filter"), "infeasible"),
        (failure(400, code="context_length_exceeded"), "raised"),
    ],
)
def test_who_is_to_blame_for_a_failed_call(project, monkeypatch, reply, ending):
    with ModelServer(lambda call: reply) as server:
        server.use(monkeypatch)
        project.run(*WIFI, "--droid-agent=t3a")
    assert [line["ending"] for line in project.metrics()] == [ending]


@pytest.mark.parametrize(("suite", "pause"), [("miniwob_subset", 0.2), ("android_world", None)])
def test_miniwob_has_its_guideline_and_its_pause(device, suite, pause):
    spec = SimpleNamespace(suite=suite)
    task = SimpleNamespace(device=device, spec=spec, starts_at_home=False, max_steps=1)
    agent = baselines.build(baselines.agent_class("t3a"), "m", task)
    live = LiveEpisode(Episode("click-button"), task, keep=lambda screen: screen)
    live.ending = "done"  # so that it is set up, and takes no step
    play(agent, live)
    assert agent.transition_pause == pause
    assert ("navigate_home" in str(agent.additional_guidelines)) is bool(pause)
