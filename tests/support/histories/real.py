"""Plays a command through real pytest, on the simulated phone."""

import json
import pickle

from .engine import MAX_STEPS
from .script import KILLED, Ending

_TASK = """
class {name}(Task):
    goal = "Answer in {name}."
    max_steps = {max_steps}

    def check(self, device):
        return self.answer == "yes"
"""
_TEST = """
import itertools, os, pathlib, pickle, signal
import pytest
from pytest_droidagent.core.errors import DeviceError, ModelError

COMMAND = pickle.loads(pathlib.Path(__file__).with_name("command.pickle").read_bytes())
STYLE = COMMAND.project.style
JOBS = itertools.count()
if STYLE == "marked xfail":
    pytestmark = pytest.mark.xfail(reason="flaky")

class Agent:
    def __init__(self, fate):
        self.fate = fate
        self.moves = [
            {"action_type": "answer", "text": "yes" if fate == "success" else "no"},
            {"action_type": "status", "goal_status": "complete"},
        ]

    def step(self, goal, screen):
        if self.fate == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "no key":
            import openai
            openai.OpenAI().chat.completions.create(model="any", messages=[])
        if self.fate == "outage":
            raise ModelError("the service is down")
        if self.fate == "dropped":
            raise DeviceError("the connection dropped")
        return self.moves.pop(0)

@pytest.fixture
def agent(android_task):
    fate = COMMAND.fate(next(JOBS), android_task.name, android_task.trial)
    if fate == "skipped":
        pytest.skip("not today")
    return Agent(fate)

def test_agent(android_task, emulator, agent):
    if emulator.run(agent, android_task).success:
        return
    if STYLE == "xfail":
        pytest.xfail("flaky")
    if STYLE == "skip":
        pytest.skip("flaky")
    if STYLE == "marked xfail":
        raise RuntimeError("the agent failed")
    pytest.fail("the agent failed")
"""


def write(command, project):
    """Write the suite and the test of a command. ``project`` is the fixture of that name."""
    tasks = [_TASK.format(name=name, max_steps=MAX_STEPS) for name in command.project.tasks]
    project.configure(droid_suite="my_tasks", droid_agent=None)
    project.write("my_tasks.py", "from pytest_droidagent import Task\n" + "".join(tasks))
    project.write("test_agent.py", _TEST)
    (project.path / "command.pickle").write_bytes(pickle.dumps(command))


def play(command, project):
    """Give the command's ending."""
    write(command, project)
    result = project.run(*command.arguments, subprocess=command.mishaps.kill_at is not None)
    if result.ret < 0:
        return KILLED
    run = command.options.get("out") or command.options["resume"]
    summary = project.path / run / "run.json"
    gate = json.loads(summary.read_bytes()).get("gate") if summary.exists() else None
    return Ending(result.ret == 0, gate["verdict"] if gate else None, result.stdout.str())
