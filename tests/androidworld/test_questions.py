"""A question of android_world, answered by each kind of agent and judged by its own matcher."""

import json
import re
import sys

import pytest

from pytest_droidagent import read_run
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.android_world

#: Each agent searches for the event that the goal names, opens it and reads its location.
TASK = "--droid-suite=android_world", "--droid-tasks=SimpleCalendarLocationOfEvent"
#: What the set-up stores at the default seed.
LOCATION = "100 Main St Chicago"
TITLE = r"location of my (.+) event in"
STEP_AGENT = f"""
    import re

    class Agent:
        answered = False

        def step(self, goal, screen):
            location = screen.find(resource_id="event_location")
            result = screen.find(resource_id="event_item_title")
            search = screen.find(resource_id="top_toolbar_search")
            if self.answered:
                return dict(action_type="status", goal_status="complete")
            if location:
                return self.answer(location.text)
            if result:
                return dict(action_type="click", index=result.index)
            if search:
                title = re.search({TITLE!r}, goal)[1]
                return dict(action_type="input_text", index=search.index, text=title)
            return dict(action_type="click", index=screen.find(text="Calendar").index)

        def answer(self, text):
            self.answered = True
            return dict(action_type="answer", text=text)

    class InStatus(Agent):
        def answer(self, text):
            return dict(action_type="status", goal_status="complete", text=text)

    class Wrong(Agent):
        def answer(self, text):
            return super().answer("Atlantis")
"""
BLACK_BOX = f"""
    import os
    import re
    import shlex
    import sys
    from pathlib import Path
    from xml.etree import ElementTree

    import adbutils

    def run(goal, serial, adb_port):
        device = adbutils.AdbClient("127.0.0.1", int(adb_port)).device(serial)

        def find(id):
            dump = device.shell("uiautomator dump /dev/tty")
            nodes = ElementTree.fromstring(dump[: dump.rindex(">") + 1]).iter("node")
            return next(node for node in nodes if node.get("resource-id").endswith(id))

        def tap(id):
            left, top, right, bottom = map(int, re.findall(r"\\d+", find(id).get("bounds")))
            device.click((left + right) // 2, (top + bottom) // 2)

        device.shell("monkey -p com.simplemobiletools.calendar.pro 1")
        tap("top_toolbar_search")
        title = re.search({TITLE!r}, goal)[1]
        device.shell("input text " + shlex.quote(title.replace(" ", "%s")))
        tap("event_item_title")
        return find("event_location").get("text")

    if __name__ == "__main__":
        facts = (os.environ["DROID_" + name] for name in ("GOAL", "SERIAL", "ADB_PORT"))
        Path(sys.argv[1]).write_text(run(*facts) + "\\n")
"""


def answers(project):
    run = read_run(project.last_run)
    return [run.episode(result).answer for result in run.results]


@pytest.mark.parametrize("agent", ["Agent", "InStatus"])
def test_a_step_agent_answers(project, agent):
    project.write("asker.py", STEP_AGENT)
    project.run(*TASK, f"--droid-agent=asker:{agent}").assert_outcomes(passed=1)
    assert answers(project) == [LOCATION]


def test_a_wrong_answer_fails_and_is_shown(project):
    project.write("asker.py", STEP_AGENT)
    result = project.run(*TASK, "--droid-agent=asker:Wrong")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["answer: *Atlantis"])


def t3a_model(answer):
    """Return a model that reads T3A's list of elements. ``answer`` words the location."""

    def reply(call):
        if call.text.endswith("Summary of this step: "):
            return "It worked."

        def element(id):
            found = re.search(rf"UI element (\d+): UIElement\(text=(.+?), con.*/{id}'", call.text)
            return int(found[1]), found[2][1:-1]

        match call.text.count("It worked."):
            case 0:
                action = {"action_type": "open_app", "app_name": "Simple Calendar Pro"}
            case 1:
                title = re.search(TITLE, call.text)[1]
                index, _ = element("top_toolbar_search")
                action = {"action_type": "input_text", "index": index, "text": title}
            case 2:
                action = {"action_type": "click", "index": element("event_item_title")[0]}
            case 3:
                action = {"action_type": "answer", "text": answer(element("event_location")[1])}
            case _:
                action = {"action_type": "status", "goal_status": "complete"}
        return f"Reason: it is next.\nAction: {json.dumps(action)}"

    return reply


@pytest.mark.parametrize(("wording", "outcome"), [("{}", "passed"), ("It is at {}.", "failed")])
def test_t3a_answers(project, monkeypatch, wording, outcome):
    with ModelServer(t3a_model(wording.format)) as server:
        server.use(monkeypatch)
        result = project.run(*TASK, "--droid-agent=t3a", "--droid-model=gpt-4o")
    result.assert_outcomes(**{outcome: 1})
    assert answers(project) == [wording.format(LOCATION)]


@pytest.mark.parametrize("agent", ["box:run", f"cmd:{sys.executable} box.py {{answer_file}}"])
def test_a_black_box_answers(project, agent):
    project.write("box.py", BLACK_BOX)
    project.run(*TASK, f"--droid-agent={agent}").assert_outcomes(passed=1)
    assert answers(project) == [LOCATION]


def test_what_a_program_prints_is_no_answer(project):
    result = project.run(*TASK, f"--droid-agent=cmd:echo {LOCATION}")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*gave no answer*writes it to {answer_file}."])
