"""What a black box is told of its episode."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields
from pathlib import Path

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Briefing:
    """The facts of an episode. Each is a command's placeholder, and a callable's parameter."""

    goal: str
    serial: str
    max_steps: int
    model: str
    model_url: str
    adb: str
    adb_port: int
    #: An empty folder, which is removed after the episode.
    workdir: str
    answer_file: str

    @property
    def environment(self) -> dict[str, str]:
        """The variables that hold these facts, and that lead adb's clients to the proxy."""
        port = str(self.adb_port)
        values = {f"DROID_{name.upper()}": str(getattr(self, name)) for name in NAMES}
        values |= {
            "ANDROID_SERIAL": self.serial,
            "ANDROID_ADB_SERVER_HOST": LOOPBACK,
            "ANDROID_ADB_SERVER_PORT": port,
            "ADB_HOST": LOOPBACK,
            "ADB_PORT": port,
            # To adb an address other than "localhost" is remote, so it starts no server of its own.
            "ADB_SERVER_SOCKET": f"tcp:{LOOPBACK}:{port}",
        }
        for name in ("MOBILERUN_TELEMETRY_ENABLED", "MOBILE_USE_TELEMETRY_ENABLED"):
            values[name] = os.environ.get(name, "false")  # or it may ask, and wait for an answer
        adb_folder = Path(self.adb).parent
        if adb_folder.is_absolute():
            values["PATH"] = os.pathsep.join([*os.get_exec_path(), str(adb_folder)])
        return values


NAMES = [field.name for field in fields(Briefing)]
