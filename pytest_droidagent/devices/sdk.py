"""Finds the Android SDK's programs."""

import os
import shutil
import sys
from functools import cache
from pathlib import Path

from ..core.errors import UsageError


def folders() -> list[Path]:
    """Return where an SDK may be, the likeliest first."""
    home = Path.home()
    usual = {
        "darwin": [f"{home}/Library/Android/sdk", "/opt/homebrew/share/android-commandlinetools"],
        "win32": [os.environ.get("LOCALAPPDATA", f"{home}/AppData/Local") + "/Android/Sdk"],
    }.get(sys.platform, [f"{home}/Android/Sdk", "/opt/android-sdk", "/usr/lib/android-sdk"])
    named = [os.environ.get(name) for name in ("ANDROID_HOME", "ANDROID_SDK_ROOT")]
    return [Path(folder).expanduser() for folder in (*named, *usual) if folder]


def _program(package: str, name: str, *first: Path) -> str | None:
    """Return a program from the first SDK that has it, or else from ``PATH``."""
    for folder in (*first, *folders()):
        found = shutil.which(name, path=folder / package)
        if found:
            return found
    return shutil.which(name)


@cache
def _bundled_adb() -> str:
    """Return the adb that adbutils brings. It is cached, since adbutils runs it as a test."""
    import adbutils

    try:
        return str(adbutils.adb_path())
    except adbutils.AdbError:
        raise _missing("platform-tools", "adb") from None


def adb(given: Path | None = None) -> str:
    """Return the adb given, the SDK's, the one on ``PATH``, or the one that adbutils brings."""
    if given:
        found = shutil.which(given)
        if not found:
            raise UsageError(f"{given} is not a program; name the SDK's platform-tools/adb")
        return str(found)
    return _program("platform-tools", "adb") or _bundled_adb()


def emulator(adb_path: Path | None = None) -> str:
    """Return the emulator program. It is first looked for in the SDK of an adb that was given."""
    beside = [adb_path.parent.parent] if adb_path else []
    found = _program("emulator", "emulator", *beside)
    if not found:
        raise _missing("emulator", "emulator")
    return found


def _missing(package: str, name: str) -> UsageError:
    return UsageError(
        f"the Android SDK's {name} is neither on PATH nor in {', '.join(map(str, folders()))}. "
        f"Set ANDROID_HOME to the SDK's folder, and run: sdkmanager {package}"
    )
