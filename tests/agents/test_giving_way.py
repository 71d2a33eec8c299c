"""Android admits one client of UiAutomation, and a black box may need to be that one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import adbutils
import pytest
import uiautomator2

from pytest_droidagent.agents.blackbox.command import Command
from pytest_droidagent.agents.blackbox.play import play
from pytest_droidagent.devices import capture, sdk
from pytest_droidagent.runner.observation import observed_by
from tests.support.sdk import wait_until

OPEN_SETTINGS = "am start -W -n com.android.settings/.Settings"
HOME = "input keyevent HOME"
ENABLE_SERVICE = "settings put secure enabled_accessibility_services com.its/.Service"


@pytest.fixture
def run(realistic_device, realistic_phone, start_episode, tmp_path):
    """Plays a black box under the resident server, and checks that the server comes back."""

    def run(agent):
        live = start_episode(realistic_device)
        play(agent, live, adb=sdk.adb(), watch="auto", folder=tmp_path, log=print)
        live.finish()
        return live.episode

    with observed_by("resident", realistic_device):
        assert realistic_phone.automation.client
        yield run
        trees = realistic_phone.counts["resident_trees"]
        assert capture.has_tree(realistic_device.observe())
        assert realistic_phone.counts["resident_trees"] > trees


def shell(command):
    return adbutils.adb.device().shell(command)


def dump():
    assert "<hierarchy" in adbutils.adb.device().dump_hierarchy()


def all_have_trees(episode):
    return all(capture.has_tree(screen) for screen in episode.screens)


def test_an_agent_with_no_use_for_it_is_watched_by_the_resident_server(run, realistic_phone):
    dumps = realistic_phone.counts["dumps"]
    episode = run(
        lambda goal: [shell(OPEN_SETTINGS), shell("screencap -p >/dev/null"), shell(HOME)]
    )
    assert realistic_phone.counts["dumps"] == dumps
    assert ["settings" in screen.activity for screen in episode.screens] == [0, 1, 0, 0]
    assert all_have_trees(episode)


def test_an_agent_may_dump_though_it_began_with_an_input(run):
    episode = run(lambda goal: [shell(OPEN_SETTINGS), dump(), shell(HOME), dump()])
    assert (len(episode.steps), episode.steps_seen, episode.notes) == (3, True, [])
    assert all_have_trees(episode)


def test_a_command_may_tap_and_dump_in_one_script(run):
    script = f"{OPEN_SETTINGS}; timeout 60 uiautomator dump /sdcard/ui.xml"
    episode = run(Command(("adb", "shell", script)))
    assert (len(episode.steps), episode.steps_seen) == (2, True)


def test_an_agent_may_dump_on_one_thread_while_it_taps_on_another(run):
    tapped = threading.Event()

    def keep_dumping():
        while not tapped.is_set():
            dump()

    def agent(goal):
        with ThreadPoolExecutor(1) as threads:
            dumping = threads.submit(keep_dumping)
            try:
                shell(OPEN_SETTINGS)
                shell(HOME)
            finally:
                tapped.set()
        dumping.result()

    assert all_have_trees(run(agent))


def test_an_agent_on_uiautomator2_shares_the_server(run, realistic_phone):
    def agent(goal):
        shell(OPEN_SETTINGS)
        client = uiautomator2.connect(adbutils.adb.device())
        assert "Network" in client.dump_hierarchy()
        client.press("home")

    dumps = realistic_phone.counts["dumps"]
    episode = run(agent)
    assert (episode.device.observation, episode.steps_seen, episode.notes) == ("resident", True, [])
    assert all_have_trees(episode)
    assert realistic_phone.counts["dumps"] == dumps


@pytest.mark.parametrize("commands", [[], [OPEN_SETTINGS]], ids=["alone", "and adb"])
def test_an_appium_server_outside_the_proxy_may_take_it(run, realistic_phone, commands):
    def agent(goal):
        wait_until(lambda: not realistic_phone.automation.client)  # as Appium starts
        session.enter_context(realistic_phone.automation.held_by("appium"))
        for command in commands:
            shell(command)

    with ExitStack() as session:
        episode = run(agent)
    assert episode.device.observation == "screenshots"
    assert episode.screens[-1].screenshot


def test_an_instrumentation_finds_it_free(run, realistic_phone):
    def agent(goal):
        shell(OPEN_SETTINGS)
        wait_until(lambda: realistic_phone.automation.client)
        shell("am instrument -w io.appium.uiautomator2.server.test/Runner")
        wait_until(lambda: not realistic_phone.automation.client)

    assert run(agent).device.observation == "screenshots"


def test_an_agents_own_service_is_bound_as_it_starts(run, realistic_device, realistic_phone):
    def agent(goal):
        for command in (OPEN_SETTINGS, HOME):
            assert not realistic_phone.automation.services_suppressed
            shell(command)
        assert not realistic_phone.automation.client

    realistic_device.shell(ENABLE_SERVICE)
    realistic_device.shell("uiautomator dump")  # as a task's set-up may
    assert "accessibility service com.its" in run(agent).notes[0]


def test_a_service_that_the_agent_enables_is_left_alone(run, realistic_phone):
    def agent(goal):
        shell(OPEN_SETTINGS)
        shell(ENABLE_SERVICE)
        wait_until(lambda: not realistic_phone.automation.services_suppressed)
        shell(HOME)
        assert not realistic_phone.automation.services_suppressed

    episode = run(agent)
    assert "accessibility service com.its" in episode.notes[0]
    assert episode.steps_seen
