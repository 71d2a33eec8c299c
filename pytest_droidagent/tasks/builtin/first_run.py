"""Takes the built-in suite's apps through their first run, without android_world.

The screens and permissions are those of Markor 2.10.9 and Pro Expense 1.0.0-beta05, by their
source, and those that android_world's set-up meets in Google Contacts.
"""

from dataclasses import dataclass

from ...core.screen import Element, Screen
from ...devices import apps
from ...devices.device import Device
from ..waiting import wait_for_storing

#: More looks than the longest first run needs: Markor's five slides and its change log.
_MAX_LOOKS = 20


@dataclass(frozen=True)
class FirstRun:
    """What stands between an app's installation and its main screen."""

    #: Selects an element of the main screen. An app with no first screens needs none.
    main_screen: dict[str, str] | None = None
    #: The labels of the buttons that lead there, in lower case.
    buttons: tuple[str, ...] = ()
    #: Special permissions, which `pm install -g` does not grant.
    app_ops: tuple[str, ...] = ()


APPS = {
    "contacts": FirstRun({"description": "Create contact"}, ("skip", "don't allow")),
    "files": FirstRun(),
    "markor": FirstRun(
        {"resource_id": "fab_add_new_item"}, ("next", "done", "ok"), ("MANAGE_EXTERNAL_STORAGE",)
    ),
    "pro expense": FirstRun({"resource_id": "fb_main_add"}, ("next", "continue")),
    "settings": FirstRun(),
}


def set_up(device: Device, name: str) -> str | None:
    """Make an installed app open on its main screen. Gives what went wrong, if anything."""
    first_run = APPS[name]
    package = apps.package_of(name) or name
    if package not in device.packages():
        return f"{package} is not installed; give its APK with --apk"
    for operation in first_run.app_ops:
        device.shell(["appops", "set", package, operation, "allow"], check=True)
        device.shell("appops write-settings", check=True)
    if first_run.main_screen is None:
        return None
    for _ in range(2):  # some screens come only with the second start
        device.launch(name)
        if not _click_through(device, first_run):
            return f"its first run stopped at {device.observe()}; finish it by hand"
        wait_for_storing(device)
        device.shell(["am", "force-stop", package], check=True)
    return None


def _click_through(device: Device, first_run: FirstRun) -> bool:
    """Tap the first run's buttons as they come. Gives whether the main screen was reached."""
    for _ in range(_MAX_LOOKS):
        screen = device.observe()
        button = _button(screen, first_run.buttons)
        if button:
            device.act({"action_type": "click", "index": button.index})
        elif screen.find(**first_run.main_screen or {}):
            return True
        else:
            device.expect_change()  # a logo may lead on by itself
    return False


def _button(screen: Screen, labels: tuple[str, ...]) -> Element | None:
    for element in screen.elements:
        label = element.label.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        if label in labels:
            return element
    return None
