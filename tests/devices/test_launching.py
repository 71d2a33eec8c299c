"""App names, opening apps, and finding the home screen."""

import pytest

from pytest_droidagent import DeviceError, InvalidAction
from pytest_droidagent.devices import apps, gestures, launching
from pytest_droidagent.devices.link import Completed, DeviceCommandError


@pytest.mark.parametrize(
    ("name", "package"),
    [
        (" Markor ", "net.gsantner.markor"),
        ("Settings  App", "com.android.settings"),
        ("broccoli app", "com.flauschcode.broccoli"),
        ("Simple SMS Messenger", "com.simplemobiletools.smsmessenger"),
        ("open tracks sports tracker", "de.dennisguse.opentracks"),
        ("Tasks.org", "org.tasks"),
        ("org.example.shop/.Main", "org.example.shop"),
        ("Markor Companion", None),
        ("PhonePe", None),
        ("Google Authenticator", None),
        ("app", None),
    ],
)
def test_names_match_whole(name, package):
    assert apps.package_of(name) == package


def test_a_longer_name_clears_no_other_app(device, phone, monkeypatch):
    cleared = []
    monkeypatch.setattr(phone.apps["net.gsantner.markor"], "clear", lambda: cleared.append(True))
    with pytest.raises(DeviceError, match="Markor Companion"):
        device.clear_app("Markor Companion")
    assert not cleared


def test_a_package_opens_where_monkey_does_not_run(realistic, manage):
    device = manage(realistic, observe="adb").ready()
    device.launch("net.gsantner.markor")
    assert device.observe().activity.startswith("net.gsantner.markor/")


def answering(**replies):
    """A shell that answers each command by its first word, and lists the commands."""

    def run(command):
        run.commands.append(command)
        status, text = replies[command.split()[0]]
        return Completed(status, text.encode(), b"")

    run.commands = []
    return run


SHOP = (0, "priority=0 preferredOrder=0 match=0x108000\norg.example.shop/.Main\n")
CHOOSER = (0, "priority=0\nandroid/com.android.internal.app.ResolverActivity\n")


@pytest.mark.parametrize(
    "replies",
    [
        {"cmd": SHOP, "am": (0, "Starting: Intent\nError: Activity not started, unknown error")},
        {"cmd": SHOP, "am": (255, "")},
        {"cmd": CHOOSER, "monkey": (251, "** SYS_KEYS has no physical keys")},
    ],
)
def test_an_installed_app_that_does_not_start_is_the_devices_fault(replies):
    with pytest.raises(DeviceCommandError, match="installed, but did not start"):
        launching.launch(answering(**replies), "org.example.shop")


def test_an_app_with_two_launcher_activities_is_opened_without_a_chooser():
    run = answering(cmd=CHOOSER, monkey=(0, "Events injected: 1"))
    launching.launch(run, "org.example.shop")
    assert "--pct-syskeys 0" in run.commands[-1]


def test_an_activity_that_the_agent_made_up_is_its_own_mistake(device):
    with pytest.raises(InvalidAction, match="does not exist"):
        device.launch("org.example.absent/.Main")


def test_a_home_screen_of_any_name_is_found():
    home = "com.android.fakesystemapp/.launcher.EmptyHomeActivity"
    assert launching.is_home_window(answering(cmd=(0, home)), home)
    assert not launching.is_home_window(answering(cmd=(0, home)), "org.example.shop/.Main")
    booting = "com.android.settings/.FallbackHome"
    assert not launching.is_home_window(answering(cmd=(0, booting)), booting)


def test_text_is_typed_word_by_word():
    assert gestures.typing("to do\nnow") == [
        "input text to%s",
        "input text do",
        gestures.ENTER,
        "input text now",
    ]


@pytest.mark.parametrize("app", ["browser", "Settings", "com.android.settings/.Settings"])
def test_an_activity_manager_that_is_down_is_not_the_agents_mistake(app):
    down = Completed(20, b"cmd: Can't find service: activity", b"")
    with pytest.raises(DeviceCommandError, match="Can't find service"):
        launching.launch(lambda command: down, app)
