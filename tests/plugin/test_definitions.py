"""Which edits of a project change the digests of its tasks and tests."""

import sys

import pytest

from pytest_droidagent.plugin import definitions
from pytest_droidagent.plugin.collection import CASE

FILES = {
    "helpers.py": """
        import functools
        LIMITS = {"steps": 5}

        @functools.cache
        def seed_notes(device):
            device.shell("touch /sdcard/a")

        def darken(device):
            device.shell("cmd uimode night yes")

        def unused():
            return "unused"
        """,
    "lazy/__init__.py": "raise RuntimeError('it is not to be imported yet')",
    "lazy/notes.py": "from . import late",
    "lazy/late.py": "WHEN = 'late'",
    "agents.py": """
        PROMPT = "What next?"

        class Agent:
            def step(self, goal, screen):
                return PROMPT

        def whole(goal):
            return PROMPT
        """,
    "tasks.py": """
        import json
        import helpers
        from pytest_droidagent import Task

        class One(Task):
            goal = "Do one thing."
            folder = "/sdcard"
            def setup(self, device):  # a comment
                helpers.seed_notes(device)

        class Two(Task):
            goal = "Do another."
            def setup(self, device):
                from lazy.notes import late
                late(json.load(open("notes.json")))
        """,
    "conftest.py": """
        import pytest
        from agents import Agent, PROMPT
        from helpers import darken

        @pytest.fixture
        def agent():
            return Agent(PROMPT)

        @pytest.fixture(autouse=True)
        def dark(emulator):
            darken(emulator)

        def pytest_droid_prepare_device(device):
            device.shell("log in")
        """,
    "test_agent.py": """
        import pytest
        from agents import Agent, whole
        from helpers import LIMITS

        @pytest.mark.droid(max_steps=9)
        def test_agent(android_task, emulator, agent):
            other = Agent()
            emulator.run(whole, android_task)
            assert emulator.run(agent, android_task).turns < LIMITS["steps"]
        """,
    "notes.json": '["milk"]',
}
EDITS = [
    ("tasks.py", "# a comment", "", set()),
    ("helpers.py", '"unused"', '"other"', set()),
    ("agents.py", "What next?", "What now?", set()),
    ("agents.py", "return PROMPT", "return PROMPT * 2", set()),
    ("conftest.py", "Agent(PROMPT)", "Agent(prompt=PROMPT)", set()),
    ("tasks.py", "one thing", "1 thing", {"One task"}),
    ("tasks.py", '"/sdcard"', '"/data"', {"One task"}),
    ("helpers.py", "/sdcard/a", "/sdcard/b", {"One task"}),
    ("lazy/late.py", "late", "later", {"Two task"}),
    ("notes.json", "milk", "bread", {"Two task"}),
    ("conftest.py", "import pytest", "import pytest, tasks; tasks.One.setup = print", {"One task"}),
    ("helpers.py", "5", "4", {"One test", "Two test"}),
    ("helpers.py", "night yes", "night no", {"One test", "Two test"}),
    ("test_agent.py", "max_steps=9", "max_steps=8", {"One test", "Two test"}),
    ("test_agent.py", ".turns <", ".turns <=", {"One test", "Two test"}),
    ("conftest.py", "log in", "log out", {"One set-up of the device", "Two set-up of the device"}),
]


def digests(project):
    found = {}

    class Reader:
        def pytest_collection_finish(self, session):
            definitions.note_on(session.config, session.items)
            for case in (item.stash[CASE] for item in session.items):
                found.update({f"{case.spec.name} {k}": v for k, v in case.definitions.items()})

    project.pytester.inline_run("--collect-only", "-p", "no:xdist", plugins=[Reader()])
    assert len(found) == 8
    return found


@pytest.mark.filterwarnings("ignore")
def test_an_edit_changes_the_digests_of_what_names_it_and_no_other(project, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    project.configure(droid_suite="tasks")
    for name, text in FILES.items():
        project.write(name, text)
    before = digests(project)
    for name, old, new, expected in EDITS:
        project.write(name, FILES[name].replace(old, new))
        now = digests(project)
        assert {key for key in before if before[key] != now[key]} == expected, (name, old)
        project.write(name, FILES[name])
