"""Stands in for android_env's adb controller, which restarts the shared server on any failure."""

import re
from pathlib import Path

from android_env.components import errors

from ..core.errors import DeviceError
from ..devices.device import MOVES_THE_SCREEN, Device
from ..devices.link import DeviceCommandError

#: Without hardware keys, monkey exits 251 and launches nothing unless it is told to press none.
_MONKEY = re.compile(r"^monkey (?!.*--pct-syskeys)")


class Adb:
    """Takes the arguments of the ``adb`` program, and does the same over the device's link."""

    def __init__(self, device: Device) -> None:
        self.device = device
        #: How many commands have acted on the screen.
        self.inputs = 0
        #: The device's last failure: much of android_world catches whatever is raised.
        self.failure: DeviceError | None = None

    def execute_command(
        self, args: list[str], timeout: float | None = None, device_specific: bool = True
    ) -> bytes:
        """Return what ``adb`` would print. A refusal raises android_env's own error."""
        try:
            return self._execute(args, max(timeout or 0, self.device.link.timeout))
        except (FileNotFoundError, DeviceCommandError) as error:
            raise errors.AdbControllerError(str(error)) from None
        except DeviceError as error:
            self.failure = error
            raise

    def init_server(self, timeout: float | None = None) -> None:
        """Do nothing. The server is running, and is not this worker's to start or stop."""

    def _execute(self, args: list[str], timeout: float) -> bytes:
        match args:
            case ["shell" | "exec-out", *words]:
                # Unquoted, as adb joins them: tasks pass pipes and globs as arguments.
                return self._shell(" ".join(words), timeout)
            case ["push", source, target]:
                self.device.push(source, target)
            case ["pull", source, target]:
                Path(target).write_bytes(self.device.pull(source))
            case ["install", *_, apk]:
                self.device.install(apk)
                return b"Success\n"
            case ["uninstall", package]:
                return self._shell(f"pm uninstall {package}", timeout)
            case ["emu", *words]:
                self.device.expect_change()
                return f"{self.device.link.emu(' '.join(words))}OK\n".encode()
            case ["root"]:
                self.device.root()
            case _:
                raise errors.AdbControllerError(f"adb {' '.join(args)} is not supported")
        return b""

    def _shell(self, command: str, timeout: float) -> bytes:
        command = _MONKEY.sub("monkey --pct-syskeys 0 ", command)
        if MOVES_THE_SCREEN.search(command):
            self.inputs += 1
        reply = self.device.run(command, timeout)
        if reply.status:
            raise errors.AdbControllerError(
                f"Error executing adb command: [adb shell {command}]\n"
                f"Caused by: exit status {reply.status}\nadb stdout: [{reply.text}]"
            )
        return reply.stdout + reply.stderr
