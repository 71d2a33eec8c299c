"""Check adb, each device and android_world, and say how to fix what is wrong.

It takes each device to its home screen, and saves what it sees there.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..core.errors import DroidError
from . import NO, YES
from ._device import add_device_arguments, preparation_by, wanted_by

if TYPE_CHECKING:
    from ..runner.checkup import Finding


def configure(parser: argparse.ArgumentParser) -> None:
    add_device_arguments(parser, default="auto")
    parser.add_argument("--model", help="also show this model a screenshot; it costs one call")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("droid-runs/doctor"),
        metavar="DIR",
        help="where the screens are saved; default: droid-runs/doctor",
    )


def _ask(model: str, screenshot: bytes | None) -> Finding:
    from ..devices.pool import DeviceRequest
    from ..models.probe import probe
    from ..runner.checkup import Finding
    from ..runner.devices import Preparation, own_device

    if screenshot is None:  # the model can be tried without a device
        with own_device(DeviceRequest("sim"), Preparation()) as manager:
            screenshot = cast(bytes, manager.ready().observe().screenshot)
    try:
        return Finding("ok", model, probe(model, screenshot))
    except DroidError as error:
        return Finding("problem", model, str(error))


def _show(finding: Finding) -> bool:
    from ..report.terminal import printable

    print(printable(f"{finding.level:8}{finding.subject:16} {finding.text}"), flush=True)
    if finding.fix:
        print(f"{'':25}Fix: {finding.fix}")
    return finding.level == "problem"


def run(arguments: argparse.Namespace) -> int:
    from ..devices.link import Server
    from ..runner.checkup import Checkup

    Server.parse(arguments.adb_server)
    checkup = Checkup(wanted_by(arguments), preparation_by(arguments), arguments.out)
    problems = sum(map(_show, checkup.findings()))
    if arguments.model:
        problems += _show(_ask(arguments.model, checkup.screenshot))
    print(f"{problems or 'No'} problem{'s' * (problems != 1)}.")
    return NO if problems else YES
