"""Install and prepare the apps of a suite on an emulator, once.

With avd:NAME the changes are kept in the AVD. For android_world it downloads the apps, and takes
some minutes. The built-in suite needs no android_world: give Markor and Pro Expense with --apk.
"""

import argparse
import time
from collections.abc import Collection

from ..core.errors import UsageError, did_you_mean
from . import NO, YES
from ._device import add_device_arguments, open_device, wanted_by

#: How long to wait at the end, as a multiple of the settle time. Android writes permissions to
#: disk up to ten seconds after they change.
_WRITE_DELAY = 15


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_device_arguments(parser, default="auto")
    parser.add_argument(
        "--suite",
        choices=("android_world", "builtin"),
        default="android_world",
        help="the suite whose apps to prepare; default: android_world",
    )
    parser.add_argument(
        "--app", action="append", default=[], help="only this app; may be repeated. Default: all"
    )


def run(arguments: argparse.Namespace) -> int:
    """Set up each chosen app, say how it went, and return the exit code."""
    from ..androidworld import provision, snapshots
    from ..tasks.builtin import first_run

    upstream = arguments.suite == "android_world"
    known = provision.apps() if upstream else first_run.APPS
    set_up = provision.set_up if upstream else first_run.set_up
    names = _chosen(arguments.app, known, arguments.suite)
    failed = []
    with open_device(arguments, upstream=upstream, writable=True) as manager:
        device = manager.ready()
        if device.info.kind == "simulated":
            raise UsageError("the simulated phone needs no set-up; name an emulator or avd:NAME")
        print(f"Setting up {device.serial}. Leave its screen alone.", flush=True)
        for name in names:
            trouble = set_up(device, name)
            print(f"  {name}: {trouble or 'ready'}", flush=True)
            if trouble:
                failed.append(name)
        if upstream and len(failed) < len(names):
            snapshots.keep_copy(device)
        # The emulator may be stopped straight after this.
        time.sleep(_WRITE_DELAY * device.settling.patience)
        device.shell("sync")
    if failed:
        again = " ".join(f"--app '{name}'" for name in failed)
        print(f"{len(failed)} of {len(names)} apps are not ready. To try those again, add: {again}")
        return NO
    print(f"Done. Check it with: droidagent doctor --device {wanted_by(arguments).device}")
    return YES


def _chosen(wanted: list[str], known: Collection[str], suite: str) -> list[str]:
    """Return the names of the wanted apps, each once, or all the known ones if none is wanted."""
    names = [name.strip().lower() for name in wanted]
    for name in names:
        if name not in known:
            raise UsageError(f"{suite} has no app {name!r}.{did_you_mean(name, known)}")
    return list(dict.fromkeys(names or known))
