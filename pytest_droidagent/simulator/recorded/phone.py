"""The phone, with the commands that look at its screen or act on it replaced."""

from __future__ import annotations

from typing import Protocol

from ...core.screen import Screen
from ..apps.app import App
from ..commands import COMMANDS
from ..commands.call import Call, Command
from ..commands.processes import app_process
from ..commands.screen import screencap, uiautomator
from ..phone import Phone
from ..ui.view import HEIGHT, WIDTH
from . import looks
from .resident import RecordedMethods

#: The programs that act, and what each prints. The screen that follows is the recording's affair.
_ACTING = {"input": "", "monkey": "Events injected: 1\n"}


class Player(Protocol):
    """Decides what the phone shows."""

    @property
    def has_hints(self) -> bool:
        """Whether the recorded device's dumps had hints."""

    @property
    def packages(self) -> set[str]:
        """The packages that the recorded device had."""

    def screen(self, *, needs: str = "") -> Screen:
        """Return the present screen. ``needs`` is ``tree`` or ``screenshot`` for a look at it."""

    def note_command(self, words: list[str]) -> None:
        """Hear of a command that the phone is about to run."""


class RecordedPhone(Phone):
    """Shows the screens of its ``player``. Files, settings and the shell are the simulator's."""

    player: Player

    def __init__(self) -> None:
        super().__init__()
        self.properties["ro.product.model"] = "Recorded phone"
        replaced: dict[str, Command] = {
            "am": self._am,
            "app_process": lambda call: app_process(call, RecordedMethods(self, self._screen)),
            "dumpsys": self._describing(COMMANDS["dumpsys"]),
            "pm": self._pm,
            "screencap": lambda call: screencap(call, self._png),
            "uiautomator": lambda call: uiautomator(call, self._dump),
            "wm": self._describing(COMMANDS["wm"]),
            **dict.fromkeys(_ACTING, lambda call: _ACTING[call.name]),
        }
        for name, command in (COMMANDS | replaced).items():
            self.commands[name] = self._noted(command)

    def _screen(self, needs: str) -> Screen:
        return self.player.screen(needs=needs)

    def _png(self) -> bytes:
        return looks.png(self._screen("screenshot"))

    def _dump(self) -> bytes:
        return looks.dump(self._screen("tree"), hints=self.player.has_hints)

    def _noted(self, command: Command) -> Command:
        def run(call: Call) -> str | bytes | None:
            self.player.note_command([call.name, *call.args])
            return command(call)

        return run

    def _describing(self, command: Command) -> Command:
        """Make a command tell of the recorded activity and size, and not of the simulator's."""

        def run(call: Call) -> str:
            screen = self.player.screen()
            width, height = screen.size
            said = str(command(call))
            for form in ("{}x{}", "{}, {}]", "deviceWidth={}, deviceHeight={}"):
                said = said.replace(form.format(WIDTH, HEIGHT), form.format(width, height))
            return said.replace(self.windows.frame().component, _activity_of(screen))

        return run

    def _am(self, call: Call) -> str | bytes | None:
        """Start any app, since the recording knows whether it opened."""
        if call.args[:1] not in (["start"], ["start-activity"]):
            return COMMANDS["am"](call)
        return f"Starting: Intent {{ {call.args[-1]} }}\n"

    def _pm(self, call: Call) -> str | bytes | None:
        """Count the recorded apps as installed."""
        for package in self.player.packages - self.apps.keys():
            self.install(_RecordedApp(self, package))
        return COMMANDS["pm"](call)


class _RecordedApp(App):
    """A package that the recording shows."""

    activity = ".MainActivity"


def _activity_of(screen: Screen) -> str:
    """Return the activity in front. A trace that does not record it may name the package."""
    packages = (node.package for node in screen.nodes if node.package)
    return screen.activity or f"{next(packages, 'unknown')}/.Unrecorded"
