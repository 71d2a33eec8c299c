"""Users' step agents, and the examples of docs/agents.md."""

import json
import re
from pathlib import Path

import pytest

from pytest_droidagent import Journal
from pytest_droidagent.androidworld import loading
from pytest_droidagent.core.errors import HarnessError
from pytest_droidagent.storage.episodes import read_episode

WIFI = "--droid-tasks=SystemWifiTurnOn"
PAGE = (Path(__file__).parents[2] / "docs/agents.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", PAGE))


def steps_of(project):
    (line,) = project.metrics()
    return read_episode(project.last_run / line["trace"]).steps


def test_the_first_example_is_compared_with_another_agent(project):
    for name in ("wifi_agent.py", "test_both.py"):
        project.write(name, EXAMPLES[name])
    project.run(WIFI, "test_both.py").assert_outcomes(passed=1, failed=1)
    facts = [(line["agent"], line["model"], line["plans"]) for line in project.metrics()]
    assert facts == [("idle", None, None), ("wifi_agent:WifiAgent", None, None)]


def test_a_journal_feeds_the_metrics_and_the_log(project):
    project.write("planning_agent.py", EXAMPLES["planning_agent.py"])
    result = project.run(WIFI, "--droid-agent=planning_agent:PlanningAgent", "--droid-model=mine")
    result.assert_outcomes(passed=1)
    (line,) = project.metrics()
    names = ("plans", "replans", "subtasks_planned", "subtasks_finished", "score", "model")
    assert [line[name] for name in names] == [1, 0, 4, 4, 90, "mine"]
    log = json.loads((project.last_run / line["trace"] / "qa_log.json").read_bytes())
    assert [(q["step"], q["passed"]) for q in log["questions"]] == [(n, True) for n in (1, 2, 3, 4)]
    step = steps_of(project)[2]
    assert (step.subtask, step.thought) == ("Internet", "Next is Internet.")


@pytest.mark.android_world
def test_the_android_world_example_plays(project):
    project.write("conftest.py", EXAMPLES["conftest.py"])
    project.run(WIFI, "--droid-max-steps=2").assert_outcomes(failed=1)
    assert [(line["agent"], line["ending"]) for line in project.metrics()] == [
        ("RandomAgent", "steps")
    ]


def test_an_async_agent_keeps_its_loop_and_hears_of_invalid_actions(project):
    project.write(
        "mine.py",
        """
        import asyncio
        from pytest_droidagent import InvalidAction

        class Agent:
            loops = set()

            async def step(self, goal, screen, *, journal):
                self.loops.add(asyncio.get_running_loop())
                if not journal.error:
                    raise InvalidAction("no idea")
                raise SystemExit(f"{journal.error} on {len(self.loops)} loop")
        """,
    )
    project.run(WIFI, "--droid-agent=mine:Agent").assert_outcomes(failed=1)
    assert [step.error for step in steps_of(project)] == ["no idea"]
    assert project.metrics()[0]["error"] == "SystemExit: no idea on 1 loop"


def test_a_factory_that_returns_no_agent_is_told_so(project):
    project.write("mine.py", "def make(): pass")
    result = project.run(WIFI, "--droid-agent=mine:make")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*None is no agent*step(goal, screen)*"])


def test_a_missing_key_is_a_usage_error_before_anything_starts(project):
    project.write("test_agent.py", EXAMPLES["test_both.py"].replace("wifi_agent:WifiAgent", "s2"))
    result = project.run(WIFI)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*set OPENAI_API_KEY in the environment or in .env*"])
    assert not (project.path / "droid-runs").exists()


def test_t3a_says_that_it_needs_android_world(project, monkeypatch):
    monkeypatch.setattr(loading, "installed", lambda: False)
    result = project.run(WIFI, "--droid-agent=t3a")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*t3a is part of android_world, which is not installed*"])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda journal: journal.plan("one text"),
        lambda journal: journal.finish_subtask(),
        lambda journal: journal.verify("Did it?", "No.", "fail"),
    ],
)
def test_a_journal_refuses_what_would_be_miscounted(misuse):
    with pytest.raises((TypeError, ValueError)):
        misuse(Journal())


@pytest.mark.parametrize("method", ["observe", "act"])
def test_a_bug_in_looking_or_acting_is_not_the_agents(start_episode, device, monkeypatch, method):
    live = start_episode(device)
    monkeypatch.setattr(device, method, lambda *arguments: 1 / 0)
    with pytest.raises(HarnessError, match="ZeroDivisionError"):
        live.act({"action_type": "navigate_back"})
    assert live.fault
