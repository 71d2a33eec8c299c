"""The app data that android_world restores around each task. Without it, it only warns."""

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
    """Copy the snapshots to where a boot leaves them alone."""
    device.shell(f"rm -rf {COPY} && cp -a {FOLDER} {COPY} && sync", check=True, timeout=600)


def missing(device: Device, names: Iterable[str]) -> list[str]:
    """Return the installed apps among these that have no snapshot.

    If any lacks one, the whole copy is first put back.
    """
    packages = {name: apps.package_of(name) for name in names}

    def lacking() -> list[str]:
        present = {*device.shell(f"ls -1 {FOLDER}").split(), *_STATELESS, None}
        return [name for name, package in packages.items() if package not in present]

    if not lacking():
        return []
    device.shell(f"[ -d {COPY} ] && mkdir -p {FOLDER} && cp -a {COPY}/* {FOLDER}", timeout=600)
    installed = device.packages()
    return [name for name in lacking() if packages[name] in installed]


def require(device: Device, names: Iterable[str]) -> None:
    """Raise unless each of these apps that is installed has its snapshot."""
    lacking = missing(device, names)
    if lacking:
        raise TaskError(
            f"{device.serial} has no snapshot of the app {', '.join(lacking)}. {REMEDY}"
        )
