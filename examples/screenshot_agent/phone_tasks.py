"""One task that takes a drag, and one that takes text which adb cannot type."""

from pytest_droidagent import Task


class SetBrightness(Task):
    goal = "Set the brightness to the maximum."
    apps = ("settings",)
    max_steps = 12

    def setup(self, device):
        device.clear_app("settings")
        device.shell("settings put system screen_brightness 100")

    def check(self, device):
        return device.shell("settings get system screen_brightness").strip() == "255"


class AddContact(Task):
    goal = "Add a contact whose first name is José and whose last name is 张伟."
    apps = ("contacts",)
    max_steps = 12

    def setup(self, device):
        device.shell("am force-stop com.google.android.contacts")
        device.clear_app("com.android.providers.contacts")

    def check(self, device):
        rows = device.shell(
            "content query --uri content://com.android.contacts/data --projection data1"
        )
        return any(row.endswith("data1=José 张伟") for row in rows.splitlines())
