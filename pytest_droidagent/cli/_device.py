"""The arguments with which a subcommand names a device."""

from __future__ import annotations

import argparse
import shlex
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from . import number

if TYPE_CHECKING:
    from ..devices.pool import DeviceRequest
    from ..runner.devices import DeviceManager, Preparation


def add_device_arguments(parser: argparse.ArgumentParser, default: str = "sim") -> None:
    add = parser.add_argument_group("device", "as pytest's options that begin with --droid-")
    add.add_argument(
        "--device", default=default, help=f"sim, auto, serials or avd:NAME; default: {default}"
    )
    add.add_argument("--adb-server", metavar="HOST:PORT", help="default: adb's own")
    add.add_argument("--adb-path", type=Path, metavar="FILE", help="default: the SDK's")
    add.add_argument(
        "--emulator-arg", action="append", default=[], metavar="ARG", help="write it with ="
    )
    add.add_argument(
        "--settle",
        type=number(0, 60),
        default=1,
        metavar="SECONDS",
        help="how long an action may take to show; default: 1",
    )
    add.add_argument("--allow-physical", action="store_true", help="let tasks wipe a real phone")
    add.add_argument(
        "--apk", type=Path, action="append", default=[], metavar="FILE", help="an app to install"
    )
    add.add_argument(
        "--observe", choices=("auto", "adb", "forwarder"), default="auto", help="default: auto"
    )


def wanted_by(arguments: argparse.Namespace, *, writable: bool = False) -> DeviceRequest:
    from ..devices.pool import DeviceRequest, parse_device

    try:
        words = tuple(word for value in arguments.emulator_arg for word in shlex.split(value))
    except ValueError as error:
        raise UsageError(f"--emulator-arg: {error}") from None
    if missing := [str(apk) for apk in arguments.apk if not apk.is_file()]:
        raise UsageError(f"--apk: there is no file {', '.join(missing)}")
    return DeviceRequest(
        parse_device(arguments.device),
        arguments.adb_server,
        arguments.adb_path,
        words,
        arguments.allow_physical,
        writable=writable,
    )


def preparation_by(arguments: argparse.Namespace, *, upstream: bool = False) -> Preparation:
    from ..devices.settle import Settling
    from ..runner.devices import Preparation

    settling, apks = Settling(patience=arguments.settle), tuple(arguments.apk)
    return Preparation(apks, upstream=upstream, observe=arguments.observe, settling=settling)


def open_device(
    arguments: argparse.Namespace, *, upstream: bool = False, writable: bool = False
) -> AbstractContextManager[DeviceManager]:
    """One device, leased or launched. ``upstream`` says that android_world's code will use it."""
    from ..runner.devices import own_device

    wanted = wanted_by(arguments, writable=writable)
    return own_device(wanted, preparation_by(arguments, upstream=upstream))
