"""Agents that drive the device themselves, behind the adb proxy."""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys

import adbutils
import pytest

from pytest_droidagent import DeviceError, Task
from pytest_droidagent.agents.blackbox.command import Command
from pytest_droidagent.agents.blackbox.play import play
from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.result import Result
from pytest_droidagent.core.score import Scoring
from pytest_droidagent.devices import sdk
from pytest_droidagent.runner import suites
from pytest_droidagent.runner.episode import new_episode, run_episode
from pytest_droidagent.simulator.server import Simulator

PYTHON = shlex.quote(sys.executable)
WIFI = "--droid-tasks=SystemWifiTurnOn"
posix = pytest.mark.skipif(os.name != "posix", reason="needs sh and process groups")


class OpenSettings(Task):
    goal = 'Open "Settings"; $(touch ran) `touch ran` & {{serial}} *'
    max_steps = 6

    def check(self, device):
        return "com.android.settings" in device.shell("dumpsys activity activities")


@pytest.fixture
def simulator():
    with Simulator(devices=2) as server:
        yield server


@pytest.fixture
def run(device, tmp_path, monkeypatch):
    """Plays a callable, or a command, on the first of two phones."""
    monkeypatch.setitem(sys.modules, "black_box_tasks", module := type(sys)("black_box_tasks"))
    module.OpenSettings = type("OpenSettings", (OpenSettings,), {"__module__": module.__name__})
    (spec,) = suites.load(("black_box_tasks",))

    def run(agent, watch="auto"):
        agent = Command.parse(agent) if isinstance(agent, str) else agent
        with (task := spec.instance(device, 30, 0)).active():
            live = LiveEpisode(new_episode(task), task, lambda screen: screen)
            options = {"watch": watch, "folder": tmp_path, "log": run.printed.append}
            run_episode(live, lambda: play(agent, live, adb=sdk.adb(), **options), Scoring())
        return live.episode

    run.printed = []
    return run


def shell(*commands):
    for command in commands:
        adbutils.adb.device().shell2(command, v2=True)


def opens_settings(goal):
    shell("am start -n com.android.settings/.Settings")


def kinds(episode):
    return [step.action and step.action.action_type for step in episode.steps]


def test_each_input_is_a_step_on_the_screen_that_it_was_given_on(run, device):
    x, y = device.observe().find(text="Settings").bounds.center
    keys = ["input text a", "input keyevent 62", "screencap -p", "input text b%sc"]
    episode = run(lambda task: shell(f"input tap {x} {y}", *keys, "input swipe 9 900 9 100"))
    assert kinds(episode) == ["click", "input_text", "scroll", "status"]
    tap, typing, *_ = episode.steps
    assert (tap.point, tap.target, typing.action.text) == ((x, y), "Settings", "a b c")
    assert ["settings" in s.activity for s in episode.screens] == [False, True, True, True, True]
    assert (episode.success, Result.of(episode).steps, episode.notes) == (True, 3, [])


def test_inputs_that_fail_are_invalid_steps(run):
    episode = run(lambda goal: shell("input text é", "input tap 5000 1", "input keyevent 24"))
    errors = [step.error for step in episode.steps]
    assert errors == ["the command exited 255", "(5000, 1) is off the 1080x2400 screen", None, None]


def test_the_screen_between_two_inputs_of_one_command_is_marked_unseen(run):
    episode = run(
        lambda goal: shell("am start -n com.android.settings/.Settings; input keyevent 3")
    )
    assert kinds(episode) == ["open_app", "navigate_home", "status"]
    assert "not seen" in episode.screens[1].partial


@pytest.mark.parametrize(("extra", "ending"), [(5, "done"), (6, "steps")])
def test_the_budget_holds_though_the_agent_swallows_the_refusal(run, extra, ending):
    def agent(goal):
        opens_settings(goal)
        try:
            shell(*["input swipe 9 100 9 900"] * 5, *["input keyevent HOME"] * (extra - 5))
        except adbutils.AdbError as refusal:
            refusals.append(str(refusal))

    refusals = []
    episode = run(agent)
    assert (episode.ending, episode.turns, episode.checked) == (ending, 6, 1)
    assert episode.success == (not refusals)


def test_an_async_agent_is_cancelled_at_its_budget(run):
    async def agent(goal):
        while True:
            await asyncio.gather(asyncio.to_thread(opens_settings, goal), return_exceptions=True)

    assert run(agent).ending == "steps"


def test_an_async_agent_answers_also_inside_an_async_test(run):
    async def agent(question, *, max_steps, serial, model="its own", **more):
        await asyncio.sleep(0)
        assert question.startswith("Open")
        return f"{max_steps} {serial} {model} {'goal' in more} {'workdir' in more}"

    async def test():
        return run(agent)

    assert run(agent).answer == asyncio.run(test()).answer == "6 sim-0 its own False True"


def test_a_parameter_that_nothing_fills_is_named(run):
    episode = run(lambda goal, seriall: None)
    assert episode.ending == "raised"
    assert "'seriall'. Did you mean serial?" in episode.error


def test_the_environment_is_put_back(run):
    before = dict(os.environ), adbutils.adb.port
    assert run(lambda goal: 1 / 0).ending == "raised"
    assert (dict(os.environ), adbutils.adb.port) == before


def test_it_sees_only_its_own_device_and_cannot_kill_the_server(run, simulator, tmp_path):
    def agent(goal, adb):
        def says(*words):
            done = subprocess.run([adb, *words], capture_output=True, text=True, timeout=60)
            return done.stdout + done.stderr

        assert says("devices").split()[4:] == ["sim-0", "device"]
        assert "'sim-1' not found" in says("-s", "sim-1", "shell", "input keyevent 4")
        assert "'2' not found" in says("-t", "2", "shell", "input keyevent 4")
        assert "refuses" in says("disconnect")
        assert "refuses" in says("reboot")
        says("kill-server")
        with pytest.raises(adbutils.AdbError, match="refuses host:kill"):
            adbutils.AdbClient().server_kill()
        assert says("start-server") == says("wait-for-device") == ""
        assert says("get-state") == "device\n"
        (tmp_path / "up").write_bytes(data := os.urandom(200_000))
        says("push", tmp_path / "up", "/sdcard/file")
        says("pull", "/sdcard/file", tmp_path / "down")
        assert (tmp_path / "down").read_bytes() == data
        says("shell", "am", "start", "-n", "com.android.settings/.Settings")

    episode = run(agent)
    assert episode.success, episode.traceback
    assert kinds(episode) == ["open_app", "status"]


def test_a_dead_server_is_an_error_though_the_agent_swallows_it(run, simulator):
    def agent(goal):
        simulator.__exit__()
        with pytest.raises(adbutils.AdbError):
            opens_settings(goal)

    with pytest.raises(DeviceError, match="no adb server answers"):
        run(agent)


def test_a_dropped_connection_is_an_error_and_one_that_the_agent_closes_is_not(run, simulator):
    def hangs_up(goal):
        with adbutils.adb.device().open_transport() as connection:
            connection.send_command("shell,v2,raw:")
            connection.check_okay()
        opens_settings(goal)

    def is_dropped(goal):
        simulator.faults["sim-0"].inject("drop", 1, "echo mine")
        shell("echo mine")

    assert run(hangs_up).success
    with pytest.raises(DeviceError, match="the agent's connection dropped"):
        run(is_dropped)


def test_only_its_own_forwards_are_listed_or_removed(run, simulator):
    def agent(goal):
        phone = adbutils.adb.device()
        phone.forward("tcp:1", "tcp:9008")
        assert [forward.local for forward in adbutils.adb.forward_list()] == ["tcp:1"]
        with pytest.raises(adbutils.AdbError, match="not found"):
            phone.forward_remove("tcp:2")
        phone.forward_remove_all()

    class Forwarding(simulator.RequestHandlerClass):
        def _host(self, request):
            if request.endswith("list-forward"):
                self._reply("sim-0 tcp:1 tcp:9008\nsim-1 tcp:2 tcp:9008\n")
            elif "forward" in request:
                asked.append(request.removeprefix("host-serial:sim-0:"))
                self.request.sendall(b"OKAYOKAY")
            else:
                super()._host(request)

    simulator.RequestHandlerClass, asked = Forwarding, []
    episode = run(agent)
    assert asked == ["forward:tcp:1;tcp:9008", "killforward:tcp:1"], episode.traceback
    assert (episode.steps_seen, episode.device.observation) == (False, "screenshots")


def around_the_proxy(goal, device):
    device.launch("settings")


def with_its_own_service(goal, device):
    shell("true")
    device.launch("settings")


def with_uiautomator2(goal, device):
    shell("CLASSPATH=/data/local/tmp/u2.jar app_process / com.wetest.uia2.Main")
    opens_settings(goal)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (around_the_proxy, "it never came to the adb proxy"),
        (with_its_own_service, "the screen changed with no input command"),
        (with_uiautomator2, "it used `app_process / com.wetest.uia2.Main`"),
    ],
)
def test_steps_that_cannot_be_seen_are_not_counted_as_none(run, device, agent, cause):
    episode = run(lambda goal: agent(goal, device))
    assert (episode.success, Result.of(episode).steps) == (True, None)
    assert episode.components["efficiency"] is None
    assert episode.notes[-1] == f"The agent's steps could not be seen: {cause}."


@pytest.mark.parametrize("reason", ["as asked", "accessibility service com.its", "UiAutomation"])
def test_no_dump_of_ours_runs_beside_the_agents_own_automation(run, device, monkeypatch, reason):
    def agent(goal):
        monkeypatch.setattr(device.observer, "look", None)  # which would run uiautomator
        (with_uiautomator2 if reason == "UiAutomation" else lambda *_: shell("true"))(goal, device)
        opens_settings(goal)

    if "service" in reason:
        device.shell("settings put secure enabled_accessibility_services com.its/.Service")
    episode = run(agent, "screenshots" if reason == "as asked" else "auto")
    assert (episode.success, episode.device.observation) == (True, "screenshots")
    assert reason in episode.notes[0]
    last = episode.screens[-1]
    assert (last.roots, last.size, "settings" in last.activity) == ((), (1080, 2400), True)


def test_a_command_gets_its_facts_as_arguments_and_may_answer(run, tmp_path):
    script = "import sys, json; print(json.dumps(sys.argv[2:])); open(sys.argv[1], 'w').write('4')"
    words = "{answer_file} {goal} --steps={Max-Steps} '{serial} {{goal}} ${HOME}' '{\"a\": 1}' '|'"
    episode = run(f"cmd:{PYTHON} -c {shlex.quote(script)} {words}")
    expected = [episode.goal, "--steps=6", "sim-0 {goal} ${HOME}", '{"a": 1}', "|"]
    assert json.loads(run.printed[0]) == expected
    assert (episode.ending, episode.answer) == ("done", "4")
    assert not (tmp_path / "ran").exists()


@posix
def test_a_command_that_exits_with_an_error_has_not_declared_itself_done(run):
    episode = run("cmd:sh -c 'adb shell am start -n com.android.settings/.Settings; exit 3'")
    assert (episode.ending, episode.checked, episode.reward) == ("raised", 1, 0)
    assert episode.error.startswith("CommandFailed: sh exited 3:\nStarting")


@posix
def test_a_command_is_ended_at_its_budget(run):
    assert run("cmd:sh -c 'while :; do adb shell input keyevent 4; done'").ending == "steps"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cmd: ", "needs a command"),
        ("cmd:agent 'open", "no closing quotation"),
        ("cmd:agent {gaol}", r"unknown placeholder \{gaol\}. Did you mean goal"),
        ("cmd:agent {goal} > log", "no shell, so > needs a script"),
        ("cmd:A=1 agent", "start with `env`"),
    ],
)
def test_bad_commands(command, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        Command.parse(command).program(tmp_path)


def test_states_that_could_not_be_seen_do_not_fail(project):
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent, essential_states):
            episode = emulator.run(agent, android_task)
            assert episode.success
            assert episode == essential_states
        """,
    )
    project.write(
        "boxes.py",
        """
        import adbutils

        def unseen(goal):
            adbutils.adb.device().shell("sendevent /dev/input/event1 0 0 0; svc wifi enable")

        def seen(goal):
            adbutils.device().shell("am start -n com.android.settings/.Settings; svc wifi enable")
        """,
    )
    project.run(WIFI, "--snapshot-update").assert_outcomes(passed=1)
    project.run(WIFI, "--droid-agent=boxes:seen").assert_outcomes(failed=1)
    for arguments in (["boxes:unseen"], ["boxes:seen", "--droid-watch=screenshots"]):
        project.run(WIFI, "--droid-agent", *arguments).assert_outcomes(passed=1)
        assert project.metrics()[0]["progress"] is None


def test_a_failure_shows_the_end_of_the_log_though_the_command_exited_with_0(project):
    project.write("agent.py", "print('first', *range(20), 'No keyboard found', sep='\\n')")
    result = project.run(WIFI, f"--droid-agent=cmd:{PYTHON} agent.py")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["log:        11", "            No keyboard found"])


def test_the_documented_commands_are_well_formed(request):
    page = (request.config.rootpath / "docs/black-box-agents.md").read_text()
    lines = re.findall(r'(?m)^pytest .*"cmd:.*', page.replace("\\\n", ""))
    commands = [Command.parse(shlex.split(line)[-1]).words for line in lines]
    given_the_goal = ["{goal}" in words or "$DROID_GOAL" in words[-1] for words in commands]
    assert given_the_goal == [True] * 7


def test_a_missing_program_is_a_usage_error(project):
    result = project.run(WIFI, "--droid-agent=cmd:./no-such-agent {goal}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*'./no-such-agent' is missing or cannot be run*"])
    assert not (project.path / "droid-runs").exists()
