import json

import pytest

from pytest_droidagent.core.result import TaskKey, Trial
from pytest_droidagent.storage.results.result_set import ResultSet, TaskResults

TASKS = """
from pytest_droidagent import Task

RIGHT = "yes"

class Alpha(Task):
    goal = "Alpha {n}"
    max_steps = 6
    optimal_steps = 1

    def make_params(self, rng):
        return {"n": rng.randrange(1000)}

    def check(self, device):
        return self.answer == RIGHT

class Beta(Alpha):
    goal = "Beta {n}"
"""
TEST = '''
import json, pathlib, pytest
from pytest_droidagent.core.errors import ModelError

class Agent:
    """Plays the letter of its task and trial: pass, fail, slow, error, KeyError, skip, Ctrl-C."""

    def __init__(self, letter):
        self.letter = letter
        self.moves = [{"action_type": "navigate_home"}] * 2 * (letter == "s")
        self.moves += [{"action_type": "answer", "text": "yes"}] * (letter != "f")

    def step(self, goal, screen):
        if self.letter in "e!":
            raise ModelError("the service is down") if self.letter == "e" else KeyboardInterrupt
        return (self.moves or [{"action_type": "status", "goal_status": "complete"}]).pop(0)

@pytest.fixture
def agent(android_task):
    script = json.loads(pathlib.Path(__file__).with_name("script.json").read_text())
    letters = script.get(android_task.name, "p")
    if (letter := letters[android_task.trial % len(letters)]) == "-":
        pytest.skip("not today")
    return Agent(letter)

def test_agent(android_task, emulator, agent):
    episode = emulator.run(agent, android_task)
    if agent.letter == "k":
        raise KeyError("a slip in the test")
    assert episode.success
'''
_saved = {}


class Team:
    """A project of two quick tasks, whose agent does as each run's script says."""

    def __init__(self, project):
        self.project, self.baseline = project, project.path / "baseline.json"
        project.configure(droid_suite="my_tasks", droid_agent=None)
        project.write("my_tasks.py", TASKS)
        project.write("test_agent.py", TEST)

    def run(self, *args, **script):
        self.project.write("script.json", json.dumps(script))
        return self.project.run("-rxf", *args)

    def save(self, *args, **script):
        return self.run("--droid-save-baseline", "baseline.json", *args, **script)

    def gate(self, *args, **script):
        """Against the usual baseline, if there is none: Alpha passes 5 of 5, and Beta 2 of 5."""
        self.usual_baseline()
        return self.run("--droid-baseline", "baseline.json", *args, **script)

    def usual_baseline(self):
        if not _saved:
            self.run("--droid-save-baseline=usual.json", Beta="fpffp")
            _saved["text"] = (self.project.path / "usual.json").read_text()
        if not self.baseline.exists():
            self.baseline.write_text(_saved["text"])

    def edit(self, name, old, new):
        text = (self.project.path / name).read_text()
        assert old in text
        self.project.write(name, text.replace(old, new))

    @property
    def stored(self):
        tasks = json.loads(self.baseline.read_text())["tasks"]
        return {t["task"]: "".join("fp"[trial["passed"]] for trial in t["trials"]) for t in tasks}

    @property
    def verdict(self):
        return json.loads((self.project.last_run / "run.json").read_text())["gate"]


@pytest.fixture
def team(project, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # tests edit modules within a second
    return Team(project)


@pytest.fixture
def sample():
    """Makes a sample from a text for each task: p passes, f fails, e errors; reruns follow a |."""

    def trial(number, letter):
        passed = letter == "p"
        return None if letter == "e" else Trial(number, passed, passed, 90 if passed else 5)

    def record(letters):
        first, _, reruns = letters.partition("|")
        trials = [trial(*entry) for entry in enumerate(first)]
        again = [trial(number % 5, letter) for number, letter in enumerate(reruns, 1)]
        return TaskResults(list(filter(None, trials)), first.count("e"), again)

    def make(*unnamed, **named):
        tasks = {f"Task{number}": letters for number, letters in enumerate(unnamed)} | named
        by_key = {TaskKey("", "", name): record(text) for name, text in tasks.items()}
        return ResultSet("", by_key)

    return make
