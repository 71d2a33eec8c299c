"""Starts a stand-in emulator for one measurement, behind a real adb server of its own."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest

from tests.support.sdk import Sdk


class Emulator(NamedTuple):
    serial: str
    adb_path: str
    adb_port: int
    grpc_port: int

    @property
    def options(self):
        """The options with which pytest attaches to it."""
        return f"--droid-adb-server=127.0.0.1:{self.adb_port}", f"--droid-device={self.serial}"


@contextmanager
def emulator(folder, *, realistic=True):
    """Give a new phone with a gRPC port and a forwarder. A realistic one takes its full times."""
    home = folder / "sdk"
    home.mkdir(parents=True)
    with pytest.MonkeyPatch.context() as monkeypatch, ExitStack() as held:
        monkeypatch.setenv("HOME", str(home))  # the console's token is written there
        sdk = Sdk(home, monkeypatch, held)
        sdk.start_server()
        sdk.avd(realistic=realistic, time_scale=1, grpc=True)
        (device,) = sdk.boot()
        (launch,) = sdk.launches
        yield Emulator(device.serial, str(sdk.adb), sdk.server.port, int(launch["grpc"]))
