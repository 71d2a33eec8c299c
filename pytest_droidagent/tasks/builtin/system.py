"""Switching the radios."""

from random import Random

from ...devices.device import Device
from ..moves import Step
from ..task import Task
from ..waiting import wait_until
from . import routes

_RADIOS = ("wifi", "bluetooth")


def _read(device: Device) -> dict[str, bool]:
    """Whether each radio and airplane mode are on.

    Wi-Fi is 2 when on in airplane mode, and 3 when off because of it.
    """
    names = (*_RADIOS, "airplane_mode")
    query = " && ".join(f"settings get global {name}_on" for name in names)
    values = device.shell(query, check=True).split()
    return {name: value in ("1", "2") for name, value in zip(names, values, strict=True)}


def _switch(device: Device, state: dict[str, bool]) -> None:
    """Bring the radios into this state, and wait until it is stored."""
    verbs = {name: "enable" if on else "disable" for name, on in state.items()}
    commands = [
        "am force-stop com.android.settings",
        f"cmd connectivity airplane-mode {verbs['airplane_mode']}",
        *(f"svc {radio} {verbs[radio]}" for radio in _RADIOS),
    ]
    device.shell(" && ".join(commands), check=True)
    if not wait_until(lambda: _read(device) == state):
        raise TimeoutError(f"the radios are {_read(device)}, and not {state}")


class _Switch(Task):
    """A task to switch one radio. The other starts on or off by the seed, and must stay so."""

    apps = ("settings",)
    difficulty = "easy"
    max_steps = 10
    radio: str
    #: The rows of Settings that lead to its switch.
    route: tuple[str, ...]
    #: Whether it is to be on at the end.
    wanted: bool
    #: The radios' state before the set-up, which the tear-down puts back.
    found: dict[str, bool] | None = None

    def make_params(self, rng: Random) -> dict[str, bool]:
        return {"other_radio_on": rng.random() < 0.5}

    def _state(self, on: bool) -> dict[str, bool]:
        """The state of all radios in which the task's own is on or off."""
        others = dict.fromkeys(_RADIOS, self.params["other_radio_on"])
        return {**others, "airplane_mode": False, self.radio: on}

    def setup(self, device: Device) -> None:
        self.found = _read(device)
        _switch(device, self._state(not self.wanted))

    def check(self, device: Device) -> bool:
        return _read(device) == self._state(self.wanted)

    def teardown(self, device: Device) -> None:
        if self.found:
            _switch(device, self.found)

    def solution(self) -> list[Step]:
        return routes.settings(*self.route)


class SystemWifiTurnOn(_Switch):
    goal = "Turn Wi-Fi on."
    radio = "wifi"
    route = routes.WIFI
    wanted = True
    optimal_steps = 4


class SystemWifiTurnOff(_Switch):
    goal = "Turn Wi-Fi off."
    radio = "wifi"
    route = routes.WIFI
    wanted = False
    optimal_steps = 4


class SystemBluetoothTurnOn(_Switch):
    goal = "Turn Bluetooth on."
    radio = "bluetooth"
    route = routes.BLUETOOTH
    wanted = True
    optimal_steps = 5


class SystemBluetoothTurnOff(_Switch):
    goal = "Turn Bluetooth off."
    radio = "bluetooth"
    route = routes.BLUETOOTH
    wanted = False
    optimal_steps = 5
