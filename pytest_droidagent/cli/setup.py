"""Install and prepare android_world's apps on an emulator, once.

With avd:NAME the changes are kept in the AVD. It downloads the apps, and takes some minutes.
"""

import argparse

from ..core.errors import UsageError
from . import NO, YES
from ._device import add_device_arguments, open_device


def configure(parser: argparse.ArgumentParser) -> None:
    add_device_arguments(parser, default="auto")
    parser.add_argument(
        "--app", action="append", default=[], help="only this app; may be repeated. Default: all"
    )


def run(arguments: argparse.Namespace) -> int:
    from ..androidworld import provision, snapshots

    apps, failed = provision.apps(arguments.app), []
    with open_device(arguments, upstream=True, writable=True) as manager:
        device = manager.ready()
        if device.info.kind == "simulated":
            raise UsageError("the simulated phone needs no set-up; name an emulator or avd:NAME")
        print(f"Setting up {device.serial}. Leave its screen alone.", flush=True)
        for name, app in apps.items():
            trouble = provision.set_up(device, app)
            print(f"  {name}: {trouble or 'ready'}", flush=True)
            failed += [name] * bool(trouble)
        if len(failed) < len(apps):
            snapshots.keep_copy(device)
    if failed:
        again = " ".join(f"--app '{name}'" for name in failed)
        print(f"{len(failed)} of {len(apps)} apps are not ready. To try those again, add: {again}")
        return NO
    print(f"Done. Check it with: droidagent doctor --device {arguments.device}")
    return YES
