"""``--droid-since`` with android_world's T3A."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer

pytestmark = pytest.mark.android_world
TASKS = Path(__file__).parents[2] / "benchmarks/since/route_tasks.py"
SINCE = ("--droid-baseline=baseline.json", "--droid-since=main")
#: Edits of T3A, made from outside since it is not ours to change.
EDITING = """
from android_world.agents import agent_utils, t3a
extract = agent_utils.extract_json
"""
REFACTOR = "agent_utils.extract_json = lambda text: dict(extract(text.strip()))"
SCROLLING_BUG = "agent_utils.extract_json = lambda text: extract(text.replace('down', 'up'))"
NEW_PROMPT = "t3a.ACTION_SELECTION_PROMPT_TEMPLATE += ' Be brief.'"


def follows_the_route(call):
    if call.text.endswith("Summary of this step: "):
        return "It scrolled." if '"scroll"' in call.text.rpartition("you picked")[2] else "Tapped."
    stops = re.search(r"Route: (.*)\.", call.text)[1].split(" > ")
    taps = call.text.count("Tapped.")
    action = {"action_type": "status", "goal_status": "complete"}
    if taps < len(stops):
        shown = re.search(rf"UI element (\d+): .*\btext\W+{stops[taps]}['\"]", call.text)
        action = {"action_type": "scroll", "direction": "down"}
        if shown:
            action = {"action_type": "click", "index": int(shown[1])}
    return f"Reason: it is next.\nAction: {json.dumps(action)}"


def test_a_refactor_a_scrolling_bug_and_a_new_prompt(project, monkeypatch):
    from android_world.agents import agent_utils, t3a

    for module, name in [(agent_utils, "extract_json"), (t3a, "ACTION_SELECTION_PROMPT_TEMPLATE")]:
        monkeypatch.setattr(module, name, getattr(module, name))  # so that it is put back
    shutil.copy(TASKS, project.path)
    ini = {"droid_tasks": "Near,Farthest", "droid_gate": "strict", "droid_trials": 1}
    project.configure(droid_suite="route_tasks", droid_agent="t3a", **ini)
    with ModelServer(follows_the_route) as server:
        with monkeypatch.context() as keyed:
            server.use(keyed)
            saving = project.run("--droid-save-baseline=baseline.json", "--droid-out=main")
            saving.assert_outcomes(passed=2)
        calls = len(server.calls)

        project.write("conftest.py", EDITING + REFACTOR)
        with monkeypatch.context() as bare:
            bare.delattr("pytest_droidagent.runner.sources.open_device")
            result = project.run(*SINCE)
        result.assert_outcomes(skipped=2)
        assert (result.ret, len(server.calls)) == (0, calls)

        project.write("conftest.py", EDITING + SCROLLING_BUG)
        with monkeypatch.context() as keyed:
            server.use(keyed)
            result = project.run(*SINCE)
        result.assert_outcomes(skipped=1, failed=1)
        result.stdout.fnmatch_lines(["REGRESSION: Farthest *1 untouched, 1 played."])

    project.write("conftest.py", EDITING + NEW_PROMPT)
    result = project.run(*SINCE)
    result.stdout.fnmatch_lines(["droidagent: 0 untouched, 2 to play", "*+*Be brief."])
    result.stderr.fnmatch_lines(["*no model key*"])
