"""The app data that android_world restores around each task. Without it, it only warns."""

import re
from collections.abc import Iterable

from ..core.errors import TaskError
from ..devices import apps
from ..devices.device import Device

FOLDER = "/data/data/android_world/snapshots"
#: At boot, Android may clear from ``/data/data`` what belongs to no package.
COPY = "/data/local/tmp/droidagent-snapshots"
#: android_world restores neither.
_STATELESS = ("ca.zgrs.clipper", "com.google.androidenv.miniwob")
REMEDY = "Without one, tasks leak state into each other. Run `droidagent setup` on it or its AVD."


def keep_copy(device: Device) -> None:
    """Copy the snapshots to where a boot leaves them alone, beside those of earlier set-ups."""
    _restore_from_copy(device)
    device.shell(f"rm -rf {COPY} && cp -a {FOLDER} {COPY} && sync", check=True, timeout=600)


def _restore_from_copy(device: Device) -> None:
    """Put back each snapshot that only the copy has."""
    present = _packages_in(device, FOLDER)
    for package in sorted(_packages_in(device, COPY) - present):
        device.shell(f"mkdir -p {FOLDER} && cp -a {COPY}/{package} {FOLDER}", timeout=600)


def _packages_in(device: Device, folder: str) -> set[str]:
    names = device.shell(f"ls -1 {folder} 2>/dev/null").splitlines()
    return {name for name in names if re.fullmatch(r"[\w.]+", name)}


def missing(device: Device, names: Iterable[str]) -> list[str]:
    """Return the installed apps among these that have no snapshot.

    Those that the copy holds are first put back. A snapshot that is there is never replaced.
    """
    packages = {name: apps.package_of(name) for name in names}

    def lacking() -> list[str]:
        present = {*device.shell(f"ls -1 {FOLDER}").split(), *_STATELESS, None}
        return [name for name, package in packages.items() if package not in present]

    if not lacking():
        return []
    _restore_from_copy(device)
    installed = device.packages()
    return [name for name in lacking() if packages[name] in installed]


def require(device: Device, names: Iterable[str]) -> None:
    """Raise unless each of these apps that is installed has its snapshot."""
    lacking = missing(device, names)
    if lacking:
        raise TaskError(
            f"{device.serial} has no snapshot of the app {', '.join(lacking)}. {REMEDY}"
        )
