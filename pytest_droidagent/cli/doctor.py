"""Check adb, each device and android_world, and say how to fix what is wrong.

On each device it tries every way to observe: it opens Settings, types into its search, and goes
back. It saves the home screen, and writes report.txt, which you can attach to a bug report.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..core.errors import DroidError
from ..core.words import plural
from . import NO, YES
from ._device import add_device_arguments, preparation_by, wanted_by

if TYPE_CHECKING:
    from ..runner.findings import Finding


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_device_arguments(parser, default="auto")
    parser.add_argument("--model", help="also show this model a screenshot; it costs one call")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("droid-runs/doctor"),
        metavar="DIR",
        help="where the screens and the report are saved; default: droid-runs/doctor",
    )


def _ask_model(model: str, screenshot: bytes | None) -> Finding:
    """Show the model the device's screenshot, or the simulated phone's if there is none."""
    from ..devices.pool import DeviceRequest
    from ..models.probe import probe
    from ..runner.devices import Preparation
    from ..runner.findings import Finding
    from ..runner.sources import open_device

    if screenshot is None:
        with open_device(DeviceRequest("sim"), Preparation()) as manager:
            screenshot = cast(bytes, manager.ready().observe().screenshot)
    try:
        return Finding("ok", model, probe(model, screenshot))
    except DroidError as error:
        return Finding("problem", model, str(error))


def run(arguments: argparse.Namespace) -> int:
    """Print each finding as it comes, write the report, and return the exit code."""
    from ..devices.link import Server
    from ..report.terminal import printable
    from ..runner import bug_report
    from ..runner.checkup import Checkup

    request = wanted_by(arguments)
    Server.parse(request.adb_server)  # a bad address is bad input, and not a finding
    checkup = Checkup(request, preparation_by(arguments), arguments.out)
    arguments.out.mkdir(parents=True, exist_ok=True)
    report = arguments.out / "report.txt"
    bug_report.declare_secrets()
    findings = []
    try:
        for finding in checkup.findings():
            print(printable(str(finding)), flush=True)
            findings.append(finding)
        if arguments.model:
            finding = _ask_model(arguments.model, checkup.screenshot)
            print(printable(str(finding)))
            if finding.level == "ok":  # the reply describes the user's screen
                finding = finding._replace(text="it answered")
            findings.append(finding)
    finally:  # also after Ctrl-C, since a check that hangs is worth reporting
        bug_report.write(report, findings, checkup.private_names)
        print(f"For a bug report, attach {report}")

    problems = [finding for finding in findings if finding.level == "problem"]
    if not problems:
        print("No problems.")
        return YES
    print(f"{plural(len(problems), 'problem')}.")
    return NO
