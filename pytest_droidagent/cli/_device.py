"""The arguments with which a subcommand names a device."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from ..runner import options
from ._options import add_options, values_of

if TYPE_CHECKING:
    from ..devices.pool import DeviceRequest
    from ..runner.devices import DeviceManager, Preparation

_DEVICE_OPTIONS = (
    options.ADB_SERVER,
    options.ADB_PATH,
    options.EMULATOR_ARG,
    options.SETTLE,
    options.ALLOW_PHYSICAL,
    options.APK,
    options.OBSERVE,
)


def add_device_arguments(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Add the device options. ``default`` replaces the default of ``--device``."""
    group = parser.add_argument_group("device", "as pytest's options that begin with --droid-")
    device = options.DEVICE.argparse_arguments()
    if default:
        device["default"] = default
        device["help"] = device["help"].replace("Default: sim", f"Default: {default}")
    group.add_argument("--device", **device)
    add_options(group, _DEVICE_OPTIONS)


def wanted_by(arguments: argparse.Namespace, *, writable: bool = False) -> DeviceRequest:
    """Give the devices that the arguments ask for."""
    from ..runner import sources

    return replace(sources.request_of(values_of(arguments)), writable=writable)


def preparation_by(arguments: argparse.Namespace, *, upstream: bool = False) -> Preparation:
    """Give what the arguments ask to have done to a device."""
    from ..runner import sources

    return replace(sources.preparation_of(values_of(arguments)), upstream=upstream)


def open_device(
    arguments: argparse.Namespace, *, upstream: bool = False, writable: bool = False
) -> AbstractContextManager[DeviceManager]:
    """Lease or launch one device. ``upstream`` says that android_world's code will use it."""
    from ..runner import sources

    request = wanted_by(arguments, writable=writable)
    return sources.open_device(request, preparation_by(arguments, upstream=upstream))
