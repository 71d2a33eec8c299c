"""The rules of an episode, as a user meets them."""

import json
import shlex
from xml.etree import ElementTree

import pytest

WIFI = "--droid-tasks=SystemWifiTurnOn"
AGENTS = """
import sys

ROUTE = ["Settings", "Network & internet", "Internet", "Wi-Fi"]
DONE = {"action_type": "status", "goal_status": "complete"}

class Honest:
    first, last = [], DONE
    def __init__(self):
        self.moves = [*self.first, *ROUTE]
    def step(self, goal, screen):
        move = self.moves.pop(0) if self.moves else self.last
        if isinstance(move, BaseException):
            raise move
        if move in ROUTE:
            return {"action_type": "click", "index": screen.find(text=move).index}
        return move

class Liar(Honest):
    first = [DONE]

class Clumsy(Honest):
    first = [None, {"action_type": "click", "index": 999}, {"action_type": "fly"}]

class NeverDone(Honest):
    last = {"action_type": "scroll", "direction": "up"}

class RaisesLast(Honest):
    last = KeyError("plan")

class Exits(Honest):
    first = [SystemExit(3)]

class Asserts(Honest):
    first = [AssertionError("in the agent")]

class GivesUp(Honest):
    first = [{"action_type": "status", "goal_status": "infeasible"}]

def broken_factory():
    raise RuntimeError("no weights")
"""
OWN_TASK = """
from pathlib import Path
from pytest_droidagent import Task

class SetBrightness(Task):
    goal = "Set the brightness to {level}."

    def make_params(self, rng):
        return {"level": rng.choice([1, 255])}

    def setup(self, device):
        device.shell("settings put system screen_brightness 100")
        SETUP

    def check(self, device):
        return CHECK

    def teardown(self, device):
        Path("torn-down").touch()
"""


def own_task(project, setup="pass", check="True"):
    project.write("my_tasks.py", OWN_TASK.replace("SETUP", setup).replace("CHECK", check))
    project.configure(droid_suite="my_tasks", droid_agent="idle")


def junit_tags(project):
    cases = ElementTree.parse(project.path / "junit.xml").iter("testcase")
    return [[child.tag for child in case if child.tag != "properties"] for case in cases]


@pytest.mark.parametrize(
    ("agent", "outcome", "ending", "steps", "checked"),
    [
        ("Honest", "success", "done", 5, 1),
        ("Clumsy", "success", "done", 8, 1),
        ("Liar", "failure", "done", 1, 0),
        ("GivesUp", "failure", "infeasible", 1, 0),
        ("NeverDone", "failure", "steps", 8, 1),
        ("RaisesLast", "failure", "raised", 4, 1),
        ("Exits", "failure", "raised", 0, 0),
        ("Asserts", "failure", "raised", 0, 0),
        ("broken_factory", "failure", "raised", 0, 0),
    ],
)
def test_the_check_decides(project, agent, outcome, ending, steps, checked):
    project.write("my_agents.py", AGENTS)
    result = project.run(WIFI, f"--droid-agent=my_agents:{agent}", "--droid-max-steps=8")
    assert result.parseoutcomes()["passed" if outcome == "success" else "failed"] == 1
    (line,) = project.metrics()
    assert [line[key] for key in ("outcome", "ending", "steps")] == [outcome, ending, steps]
    assert (line["checked"], line["reward"]) == (checked, outcome == "success")
    assert (line["score"] >= 70) == (outcome == "success")
    if agent == "Clumsy":
        assert (line["actions"], line["state_changes"]) == (4, 4)
        assert line["components"]["validity"] == pytest.approx(5 * 5 / 8, abs=0.01)
    if agent == "NeverDone":
        assert line["components"]["stalls"] < 0


def test_a_failure_explains_itself_and_its_command_reruns_it(project):
    project.write("my_agents.py", AGENTS)
    args = ("--droid-agent=my_agents:RaisesLast", "--droid-seed=7", "--droid-trials=2")
    result = project.run(*args, "-k", "SystemWifiTurnOn-1", "--show-capture=no", "-vv")
    result.stdout.fnmatch_lines(
        [
            "goal: * Turn Wi-Fi on.",
            "ended: * after 4 of 10 steps, the agent raised: KeyError: 'plan'",
            "check: * gave 1, which counts only if the agent declares the episode over",
            "score: * 5 (validity +5)",
            "* 4. click(index=*) on 'Wi-Fi'",
            "*my_agents.py*in step",
            f"trace: * {project.last_run}/episodes/SystemWifiTurnOn-1-*",
            "SystemWifiTurnOn-1 * failure * 5.0 * 4 *s",
            "0 of 1 succeeded, mean score 5.0*",
            "These scores are from the simulated phone*",
            "FAILED * - assert False (Raised KeyError: 'plan')",
        ]
    )
    (command,) = [line for line in result.outlines if line.startswith("rerun:")]
    project.run(*shlex.split(command)[2:]).assert_outcomes(failed=1)
    assert [(line["seed"], line["trial"]) for line in project.metrics()] == [(7, 1)]


@pytest.mark.parametrize("workers", [(), ("-n1",)])
def test_a_device_that_drops_mid_episode_is_an_error(project, simulator, phone, workers):
    def drop(call):
        if call.args[0] == "tap":
            raise EOFError
        return real(call)

    real, phone.commands["input"] = phone.commands["input"], drop
    where = ("--droid-device=sim-0", f"--droid-adb-server=127.0.0.1:{simulator.port}")
    result = project.run(WIFI, *where, *workers, "--junitxml=junit.xml")
    assert result.parseoutcomes().keys() - {"deselected", "warnings"} == {"errors"}
    result.stdout.fnmatch_lines(["*sim-0: input tap*the connection dropped*"])
    assert junit_tags(project) == [["error"]]
    line = project.metrics()[-1]
    assert (line["outcome"], line["score"], line["reward"]) == ("error", None, None)
    assert json.loads((project.last_run / "run.json").read_bytes())["totals"]["mean_score"] is None


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ({"setup": "assert False"}, "the set-up of SetBrightness*AssertionError"),
        ({"check": "1 / 0"}, "the check of SetBrightness*ZeroDivisionError"),
        ({"check": "None"}, "the check of SetBrightness gave None"),
        ({"check": "'0'"}, "the check of SetBrightness gave '0'"),
        ({"check": "100"}, "the check of SetBrightness gave 100"),
    ],
)
def test_a_broken_task_is_an_error_and_is_torn_down(project, code, message):
    own_task(project, **code)
    result = project.run("--junitxml=junit.xml")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"*{message}*"])
    assert junit_tags(project) == [["error"]]
    assert [line["outcome"] for line in project.metrics()] == ["error"]
    assert (project.path / "torn-down").exists()


def test_an_error_is_never_a_pass_or_an_xfail(project):
    own_task(project, check="1 / 0")
    project.write(
        "test_agent.py",
        """
        import pytest

        def test_swallows(android_task, emulator, agent):
            with pytest.raises(Exception):
                emulator.run(agent, android_task)

        @pytest.mark.xfail
        def test_expects(android_task, emulator, agent):
            emulator.run(agent, android_task)
        """,
    )
    result = project.run()
    result.assert_outcomes(errors=2)
    assert result.ret == pytest.ExitCode.TESTS_FAILED


@pytest.mark.parametrize(("reward", "outcome"), [("0.5", "failure"), ("0.75", "success")])
def test_a_reward_above_a_half_is_a_success(project, reward, outcome):
    own_task(project, check=reward)
    project.run()
    (line,) = project.metrics()
    assert (line["outcome"], line["reward"]) == (outcome, float(reward))
    assert line["goal"] in ("Set the brightness to 1.", "Set the brightness to 255.")


def test_a_task_reads_the_agents_answer(project):
    own_task(project, check="self.answer == '42'")
    project.write(
        "conftest.py",
        """
        import pytest

        class Answers:
            moves = [{"action_type": "status"}, {"action_type": "answer", "text": 42}]
            def step(self, goal, screen): return self.moves.pop()

        @pytest.fixture
        def agent(): return Answers()
        """,
    )
    project.run("-o", "droid_agent=").assert_outcomes(passed=1)
    assert project.metrics()[0]["agent"] == "Answers"


def test_variants_are_never_pooled(project):
    project.write(
        "test_agent.py",
        """
        import pytest

        @pytest.mark.parametrize("agent", ["scripted", "idle"], indirect=True)
        def test_agent(android_task, emulator, agent):
            emulator.run(agent, android_task)
        """,
    )
    project.run(WIFI).stdout.fnmatch_lines(["*[[]idle]", "0 of 1 *", "*[[]scripted]", "1 of 1 *"])
    assert {line["variant"]: line["agent"] for line in project.metrics()} == {
        "test_agent.py::test_agent[scripted]": "scripted",
        "test_agent.py::test_agent[idle]": "idle",
    }
    summary = json.loads((project.last_run / "run.json").read_bytes())
    assert summary["totals"]["success_rate"] is None
    assert sorted(totals["success_rate"] for totals in summary["variants"].values()) == [0, 1]


def test_workers_give_the_results_of_a_serial_run(project):
    def results(*args):
        project.run("--droid-tasks=ContactsAddContact", "--droid-trials=2", *args)
        keys = ("trial", "goal", "score", "steps")
        return sorted([line[key] for key in keys] for line in project.metrics())

    first, second = serial = results()
    assert serial == results("-n2")
    assert first[1] != second[1]
    assert first[2] == second[2] == 90


def test_the_device_alone_needs_no_task_and_leaves_no_run(project):
    project.write(
        "test_agent.py", "def test_it(emulator): assert emulator.shell('echo a') == 'a\\n'"
    )
    project.run().assert_outcomes(passed=1)
    assert not (project.path / "droid-runs").exists()


def test_a_run_is_not_overwritten(project):
    project.run(WIFI, "--droid-out=out", "--droid-agent=idle")
    result = project.run(WIFI, "--droid-out=out")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*out already holds a run*"])
    assert len(project.metrics("out")) == 1
