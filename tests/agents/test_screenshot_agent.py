"""The example agent that sees only screenshots, and what the reports make of its steps."""

import shutil

import pytest

from pytest_droidagent.storage.episodes import read_episode
from tests.support.model_server import ModelServer

BRIGHTNESS = [
    'open_app("Settings")',
    "drag(500, 900, 500, 400)",
    "click(592, 470)",
    "click(531, 283)",
    "drag(400, 97, 1000, 97)",
    'press("BACK")',
    'finished("It is at the maximum.")',
]
CONTACT = [
    'open_app("Contacts")',
    "click(873, 838)",
    "click(495, 356)",
    'write("Joséé")',
    'press("DEL")',
    'press("TAB")',
    'write("张伟")',
    "click(775, 88)",
    'finished("I added José 张伟.")',
]


def next_reply(call):
    calls = BRIGHTNESS if "brightness" in call.text else CONTACT
    done = sum(message["role"] == "assistant" for message in call.body["messages"])
    return f"Thought: Step {done + 1}.\nAction: {calls[done]}"


@pytest.mark.parametrize("phone_kind", ["sim", "sim:realistic"])
def test_it_sets_the_brightness_and_adds_a_contact(project, monkeypatch, request, phone_kind):
    example = request.config.rootpath / "examples/screenshot_agent"
    shutil.copytree(example, project.path, dirs_exist_ok=True)
    options = ["--droid-settle=0"]
    if phone_kind == "sim:realistic":
        options = request.getfixturevalue("realistic_options")
    with ModelServer(next_reply) as server:
        server.use(monkeypatch)
        project.run(*options).assert_outcomes(passed=2)
    episodes = [read_episode(project.last_run / line["trace"]) for line in project.metrics()]
    contact, brightness = sorted(episodes, key=lambda episode: episode.task)
    assert not any(step.error for step in contact.steps + brightness.steps)
    assert str(brightness.steps[4].action) == "drag(x=432, y=233, to_x=1079, to_y=233)"
    assert brightness.screens[4].partial is None  # a lone slider is no splash screen
    assert contact.answer == "I added José 张伟."
