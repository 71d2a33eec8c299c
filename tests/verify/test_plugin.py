"""``--droid-verify`` and ``verify_actions``."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pytest_droidagent.verify.verdicts import read_verdicts
from tests.support.model_server import failure

WIFI = "--droid-tasks=SystemWifiTurnOn"
AGENTS = """
class Strays:
    taps = ["Settings", "Network & internet", "Internet", "Wi-Fi", "Wi-Fi"]
    def __init__(self):
        self.taps = list(self.taps)
    def step(self, goal, screen):
        if not self.taps:
            return {"action_type": "status", "goal_status": "complete"}
        return {"action_type": "click", "index": screen.find(text=self.taps.pop(0)).index}

class Dithers(Strays):
    taps = [*Strays.taps, "Wi-Fi"]

class Opens(Strays):
    taps = ["Settings"]
"""


@pytest.fixture
def no_key(project):
    """The project has no key either, and is the current folder."""
    project.write("agents.py", AGENTS)


def test_the_first_suspect_is_in_the_failure_message(project, server):
    options = "--droid-agent=agents:Strays", "--droid-model=eyes", "--junitxml=junit.xml"
    project.run(WIFI, "--droid-verify=failed", *options).assert_outcomes(failed=1)
    message = ElementTree.parse(project.path / "junit.xml").find(".//failure").text
    assert re.search(r"first suspect: step 4, click\(index=\d+\) on 'Wi-Fi': reason", message)
    assert "also suspect:  step 5 (loop)" in message
    assert Path(re.search(r"lenses: +(.*), ", message)[1]).is_file()
    assert {call.body["model"] for call in server.calls} == {"eyes"}
    assert project.metrics()[0]["tokens"] is None  # they are not the agent's


def test_a_pass_is_verified_only_on_request_and_stays_a_pass(project, server, droidagent):
    project.run(WIFI, "--droid-verify=failed").assert_outcomes(passed=1)
    assert not server.calls
    server.answer = lambda call: "reject"
    result = project.run(WIFI, "--droid-verify=all", "-n1")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*SystemWifiTurnOn-0?: step ?, click*", "*suspect step: 1 of 1.*"])
    assert project.metrics()[0]["score"] == 90
    calls = len(server.calls)
    assert droidagent("verify", project.last_run, "--resume")[0] == 1
    assert len(server.calls) == calls


def test_a_test_that_fails_on_a_successful_episode_is_advised(project, no_key):
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent):
            assert emulator.run(agent, android_task).score == 90
        """,
    )
    result = project.run(WIFI, "--droid-verify=failed", "--droid-agent=agents:Dithers")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["first suspect: step 5, * a loop: it undoes step 4", "incomplete: *OPENAI_API_KEY*"]
    )


def test_an_outage_fails_nothing_and_is_not_waited_for_for_ever(project, server):
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent, verify_actions):
            verdicts = verify_actions(emulator.run(agent, android_task))
            assert "answered 401" in verdicts.error
            assert (len(verdicts.undecided), verdicts.rejected) == (1, [])
        """,
    )
    server.answer = lambda call: failure(401)
    result = project.run(
        WIFI, "--droid-verify=all", "--droid-agent=agents:Opens", "--droid-trials=3"
    )
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["Incomplete for 3: *answered 401*"])
    assert [line["outcome"] for line in project.metrics()] == ["failure"] * 3
    assert len(server.calls) == 3


def test_the_example_in_the_docs(project, server, fixtures):
    page = (fixtures.parent / "docs/verification.md").read_text()
    project.write("test_agent.py", re.search(r"```python\n(.*?)```", page, re.S)[1])
    server.answer = lambda call: "accept"
    project.run(WIFI, "--droid-verify=all").assert_outcomes(passed=1)
    steps = read_verdicts(project.last_run / project.metrics()[0]["trace"]).steps
    assert len(server.calls) == 2 * sum(bool(step.lenses) for step in steps) > 0
    server.calls.clear()
    result = project.run(WIFI, "--droid-agent=agents:Dithers", "--droid-verify-model=none")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *step 5, *it undoes step 4*"])
    assert not server.calls


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--droid-verify=some"], "*expected one of failed, all, none*"),
        (["--droid-verify=all", "--droid-verify-model=eyes"], "*OPENAI_API_KEY*"),
    ],
)
def test_usage_errors(project, options, message):
    result = project.run(WIFI, *options)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])
