"""Gives each worker its device, and keeps a device's faults from counting against the agent."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ...core.errors import DroidError
from ..option import Option, add, flag, names, number, one_of, whole
from . import hooks

if TYPE_CHECKING:
    from ...devices.pool import DeviceRequest
    from ..run import Run

#: What an emulator of a Pixel 6 is given by ``-n auto``.
_CORES, _MEMORY = 2, 4 * 2**30
_SECONDS = number(0.001, 10**6)

DEVICE = Option(
    "device",
    "DEVICE",
    "sim (the simulated phone), auto (every running emulator), serials separated by commas, or "
    "avd:NAME to launch one emulator a worker. Default: sim.",
    str,
    "sim",
    shapes_episode=True,
)
ADB_SERVER = Option[str | None](
    "adb-server", "HOST:PORT", "The adb server. Default: adb's own.", str, None, shapes_episode=True
)
ADB_PATH = Option[Path | None](
    "adb-path", "FILE", "The adb program. Default: the SDK's.", Path, None, shapes_episode=True
)
EMULATOR_ARG = Option[tuple[str, ...]](
    "emulator-arg",
    "ARG",
    "More arguments for the emulator, as in --droid-emulator-arg='-gpu host'; may be repeated.",
    lambda values: tuple(
        word for value in values for word in shlex.split(value, posix=os.name == "posix")
    ),
    (),
    "repeated",
    shapes_episode=True,
)
ALLOW_PHYSICAL = flag(
    "allow-physical", "Run on a physical phone, although tasks wipe its data.", shapes_episode=True
)
OBSERVE = Option(
    "observe",
    "METHOD",
    "adb, or forwarder (android_world's stock environment). Default: auto, which is forwarder for "
    "android_world's tasks on an emulator with gRPC.",
    one_of("auto", "adb", "resident", "forwarder"),
    "auto",
    shapes_episode=True,
)
APK = Option[tuple[str, ...]](
    "apk",
    "FILE",
    "An app to install on each device, and again after a restart; may be repeated.",
    tuple,
    (),
    "repeated",
    shapes_episode=True,
)
SECRET = Option[tuple[str, ...]](
    "secret",
    "VARIABLE",
    "An environment variable whose value is masked in all stored text; may be repeated.",
    names,
    (),
    "repeated",
    shapes_episode=True,
)
SETTLE = Option(
    "settle",
    "SECONDS",
    "How long an action may take to show before it is held to have changed nothing. Default: 1.",
    number(0),
    1.0,
    shapes_episode=True,
)
TIMEOUT = Option[float | None](
    "timeout",
    "SECONDS",
    "End an episode after this long, as the agent's failure. Default: never.",
    _SECONDS,
    None,
    shapes_episode=True,
)
DEVICE_TIMEOUT = Option(
    "device-timeout",
    "SECONDS",
    "How long a device may take to answer; a boot may take five times that. Default: 60.",
    _SECONDS,
    60.0,
)
RETRIES = Option(
    "retries", "N", "Repeats of an item whose device or worker failed. Default: 2.", whole(0), 2
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add(parser, DEVICE, ADB_SERVER, ADB_PATH, EMULATOR_ARG, ALLOW_PHYSICAL, OBSERVE, APK, SECRET)
    add(parser, SETTLE, TIMEOUT, DEVICE_TIMEOUT, RETRIES)


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def wanted_by(config: pytest.Config) -> DeviceRequest:
    from ...devices.pool import DeviceRequest, parse_device

    return DeviceRequest(
        parse_device(DEVICE.get(config)),
        ADB_SERVER.get(config),
        ADB_PATH.get(config),
        EMULATOR_ARG.get(config),
        ALLOW_PHYSICAL.get(config),
        DEVICE_TIMEOUT.get(config),
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    if DEVICE.get(config).strip().lower() == "sim":
        return None
    from ...devices.pool import Pool

    # What is wrong is said after collection, if a selected test needs a device at all.
    with suppress(DroidError):
        if not (wanted := wanted_by(config)).avd:
            return len(Pool(wanted).attached()) or 1
        memory = (
            os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if os.name == "posix" else 0
        )
        return max(1, min((os.cpu_count() or 1) // _CORES, memory // _MEMORY - 1))
    return 1


def pytest_droid_activate(run: Run) -> None:
    from ..scheduling import Dispatch
    from .assignment import Assignment
    from .recovery import Recovery

    run.settings = replace(run.settings, device=DEVICE.get(run.config))
    if run.settings.device.strip().lower() == "sim":
        run.settings = replace(run.settings, device="sim")
    run.config.pluginmanager.register(assignment := Assignment(run))
    if run.is_worker:
        run.config.pluginmanager.register(Recovery(run, assignment))
    if run.is_controller:
        run.config.pluginmanager.register(Dispatch(run, RETRIES.get(run.config)))
