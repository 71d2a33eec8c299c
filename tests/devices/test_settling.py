"""Settling on a phone that takes its time, and what each way to observe costs there."""

import itertools
from contextlib import suppress

import pytest

from pytest_droidagent import DeviceError, Screen
from pytest_droidagent.core.comparison import same_tree
from pytest_droidagent.devices import capture
from pytest_droidagent.devices.settle import EMPTY, FEATURELESS, UNSETTLED, Settling

BACK = {"action_type": "navigate_back"}
NEW_CONTACT = "am start -a android.intent.action.INSERT -t vnd.android.cursor.dir/contact"


@pytest.fixture
def phone(realistic):
    return realistic.phones["sim-0"]


def tap(screen, text):
    return {"action_type": "click", "index": screen.find(text=text).index}


@pytest.mark.parametrize("method", ["adb", "resident"])
def test_every_screen_is_the_one_at_rest(realistic, phone, manage, method):
    device = manage(realistic, observe=method).ready()

    def observe_and_compare():
        screen = device.observe()
        assert screen.partial is None
        assert same_tree(screen, Screen.from_xml(phone.settled_xml(), screen.activity))
        assert screen.screenshot == phone.settled_png()
        return screen

    device.observe()
    device.shell("am start -n com.android.settings/.Settings")  # it returns during the splash
    screen = observe_and_compare()
    for text in ("Network & internet", "Internet"):
        device.act(tap(screen, text))
        screen = observe_and_compare()
    device.act(BACK)
    observe_and_compare()


def test_plain_adb_takes_one_dump_a_step_and_none_to_go_home(realistic, phone, manage):
    device = manage(realistic, observe="adb").ready()
    device.shell(NEW_CONTACT)
    screen = device.wait_for("First name")
    before = phone.counts["dumps"]
    typing = {"action_type": "input_text", "text": "Ada King", "press_enter": False}
    device.act(tap(screen, "First name") | typing)
    assert device.observe().find(text="Ada King")
    assert device.observe().find(text="Ada King")
    device.go_home()
    assert phone.counts["dumps"] == before + 1
    assert device.observe().find(text="Settings")


def test_a_change_with_no_action_is_still_seen_by_plain_adb(realistic, manage):
    device = manage(realistic, observe="adb").ready()
    device.launch("Settings")
    screen = device.observe()
    device.link.run("input tap {} {}".format(*screen.find(text="Network & internet").bounds.center))
    assert device.wait_for("Airplane mode", timeout=60)


def test_no_key_is_lost_in_a_field_that_was_just_tapped(realistic, manage):
    device = manage(realistic, observe="resident").ready()
    device.shell(NEW_CONTACT)
    for hint, text in (("First name", "Mary Ann"), ("Last name", "de la Cruz")):
        index = device.observe().find(hint=hint).index
        device.act({"action_type": "input_text", "index": index, "text": text})
        assert device.observe().find(hint=hint).text == text


def test_a_never_idle_screen_gets_brief_dumps_until_it_rests(realistic, phone, manage):
    device = manage(realistic, observe="adb").ready()
    device.launch("Settings")
    device.observe()
    phone.properties["debug.sim.restless"] = "1"
    device.expect_change()
    assert device.observe().partial == capture.NEVER_IDLE

    commands, real = [], device.link.run
    device.link.run = lambda command, *rest: commands.append(command) or real(command, *rest)
    device.act({"action_type": "scroll", "direction": "down"})
    screen = device.observe()
    assert (screen.partial, screen.size) == (capture.NEVER_IDLE, (1080, 2400))
    (dump,) = [command for command in commands if "uiautomator" in command]
    assert "timeout " in dump

    del phone.properties["debug.sim.restless"]
    assert device.read_screen().find(text="Accessibility")


@pytest.mark.parametrize(("switch", "value"), [("timer", "0.1"), ("restless", "1")])
def test_what_moves_by_itself_does_not_unsettle_a_screen(realistic, phone, manage, switch, value):
    device = manage(realistic, observe="resident").ready()
    phone.properties[f"debug.sim.{switch}"] = value
    device.launch("Settings")
    assert device.observe().partial is None


class Slides:
    """An observer that shows each of these trees once, and then the last one for good."""

    method = "slides"

    def __init__(self, trees):
        self._trees = iter(trees)
        self.looks = 0

    def look(self, *, screenshot):
        self.looks += 1
        with suppress(StopIteration):
            self._tree = next(self._trees)
        return Screen.from_xml(f"<hierarchy>{self._tree}</hierarchy>", "a.b/a.b.Main")


def node(attributes="", package="a.b", bounds="[0,0][1080,2400]"):
    return f'<node package="{package}" bounds="{bounds}" {attributes}/>'


LOGO = node('class="android.widget.ImageView" content-desc="Logo"')
BAR = node('text="Back" clickable="true"', "com.android.systemui", "[0,2300][1080,2400]")
PAGE = node('text="Inbox"')


@pytest.mark.parametrize(("tree", "reason"), [("", EMPTY), (BAR, EMPTY), (LOGO, FEATURELESS)])
def test_a_loading_screen_is_waited_out_or_else_flagged(tree, reason):
    patient = Settling(patience=0, gap=0, limit=600)
    screen = patient.settled(Slides([tree] * 20 + [PAGE]), None, expect_change=True)
    assert (screen.partial, screen.elements[0].text) == (None, "Inbox")

    hasty = Settling(patience=0, gap=0, limit=0.01)
    blank = hasty.settled(Slides([tree]), None, expect_change=True)
    assert blank.partial == reason
    again = Slides([tree])
    assert patient.settled(again, blank, expect_change=True).partial == reason
    assert again.looks == 2


def test_a_screen_that_never_rests_is_waited_for_once():
    def rows():
        return Slides(node(f'text="Row {number}"') for number in itertools.count())

    first = Settling(patience=0.2, gap=0.001, limit=0).settled(rows(), None, expect_change=True)
    second = Settling(patience=0, gap=0, limit=600).settled(rows(), first, expect_change=True)
    assert (first.partial, second.partial) == (UNSETTLED, UNSETTLED)


def test_androids_own_splash_window_hides_the_tree_behind_it():
    windows = """
  Window #0 Window{2 u0 Splash Screen org.example.shop}:
      Surface: shown=true layer=0
"""
    roots = Screen.from_xml(f"<hierarchy>{PAGE}</hierarchy>").roots
    assert not capture.has_tree(capture.screen_from(roots, windows))
    assert capture.has_tree(capture.screen_from(roots, windows.replace("true", "false")))


def test_a_screen_that_must_be_read_is_waited_for_and_then_an_error(device, simulator):
    simulator.faults["sim-0"].inject("idle", 7)
    with device.requiring_trees():
        assert device.observe().find(text="Settings")

    device.settling = Settling(patience=0, limit=0)
    simulator.faults["sim-0"].inject("idle", 10**6)
    assert device.observe().partial == capture.NEVER_IDLE
    unread = pytest.raises(DeviceError, match=r"could not be read.*never became idle")
    with unread, device.requiring_trees(), suppress(Exception):
        device.observe()


def test_a_screen_is_just_settled_until_something_is_sent(device):
    device.settling = Settling(patience=600)
    assert device.observe() is device.just_settled()
    device.shell("settings put global wifi_on 0")
    assert device.just_settled() is None
