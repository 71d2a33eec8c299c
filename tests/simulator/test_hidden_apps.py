"""An app that the phone has gained shows only to the tasks that name it."""

import pytest

from pytest_droidagent import Task
from pytest_droidagent.core.errors import TaskError, TaskUnavailable
from pytest_droidagent.tasks.instance import TaskSpec
from pytest_droidagent.tasks.own import OwnInstance

BROCCOLI = "com.flauschcode.broccoli"
FIRST_ICONS = ["Contacts", "Files", "Markor", "Pro Expense", "Settings"]


def instance(device, *names, **members):
    kind = type("Cook", (Task,), {"goal": "Cook", "apps": names, **members})
    return TaskSpec("Cook", "mine", kind, OwnInstance, 10, names).instance(device, 30, 0)


def test_the_launcher_and_the_packages_are_those_of_the_first_release(sh):
    assert sh.labels[1:] == FIRST_ICONS
    sh("input swipe 540 2000 540 500")
    assert sh.labels[1:] == FIRST_ICONS
    assert sh("pm list packages").replace("package:", "").split() == [
        "com.android.providers.contacts",
        "com.android.settings",
        "com.arduia.expense",
        "com.google.android.apps.nexuslauncher",
        "com.google.android.contacts",
        "com.google.android.documentsui",
        "com.google.android.providers.media.module",
        "net.gsantner.markor",
    ]


def test_a_hidden_app_opens_by_name_and_once_shown_from_the_drawer(sh):
    sh(f"monkey -p {BROCCOLI} 1")
    assert "No recipes found." in sh.labels
    sh(f"input keyevent HOME; pm unhide {BROCCOLI}; input swipe 540 2000 540 500")
    sh.tap("Broccoli")
    assert "No recipes found." in sh.labels


def test_a_task_shows_its_app_until_it_is_torn_down(device):
    with instance(device, "broccoli").active():
        assert BROCCOLI in device.packages()
    assert BROCCOLI not in device.packages()


@pytest.mark.parametrize("phase", ["setup", "teardown"])
def test_a_task_that_breaks_hides_it_again(device, phase):
    broken = instance(device, "broccoli", **{phase: lambda self, device: 1 / 0})
    with pytest.raises(TaskError, match="ZeroDivisionError"), broken.active():
        pass
    assert BROCCOLI not in device.packages()


def test_a_task_that_also_needs_an_absent_app_shows_nothing(device):
    with pytest.raises(TaskUnavailable, match=r"does not have the app vlc$"):
        instance(device, "broccoli", "vlc").require_apps()
    assert BROCCOLI not in device.packages()
