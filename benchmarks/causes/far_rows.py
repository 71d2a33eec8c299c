"""Tasks that take scrolling, of which the built-in suite has few."""

from pytest_droidagent import Task
from pytest_droidagent.tasks.builtin import routes


class _OpenSection(Task):
    apps = ("settings",)
    max_steps = 10
    sections = ()

    def make_params(self, rng):
        return {"section": rng.choice(self.sections)}

    def check(self, device):
        return device.observe().find(description=self.params["section"]) is not None

    def teardown(self, device):
        device.shell("am force-stop com.android.settings")

    def solution(self):
        return routes.settings(self.params["section"])


class SettingsOpenLooks(_OpenSection):
    goal = "Open {section} in the settings."
    sections = ("Wallpaper & style", "Accessibility")


class SettingsOpenSystem(_OpenSection):
    goal = "Show the settings page {section}."
    sections = ("Security", "System")


class SettingsOpenAbout(_OpenSection):
    goal = "Find {section} in the settings, and open it."
    sections = ("About emulated device",)
