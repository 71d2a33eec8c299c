"""One device a worker."""

from contextlib import ExitStack
from functools import cached_property
from typing import Any

from ...core.errors import UsageError
from ...devices.device import Device
from ...devices.link import Link, Server
from ...devices.settle import Settling
from ..option import names
from ..run import Run
from . import ADB_SERVER, SETTLE


class Assignment:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.serials = () if run.settings.device == "sim" else names([run.settings.device])
        self._slots: dict[int, int] = {}
        self._started = ExitStack()
        run.config.add_cleanup(self._started.close)

    def pytest_droid_check(self) -> None:
        self.server = Server.parse(ADB_SERVER.get(self.run.config))
        workers = self.run.config.getoption("numprocesses", None) or 1
        if 0 < len(self.serials) < workers:
            raise UsageError(f"{workers} workers need as many devices, not {len(self.serials)}")

    def pytest_droid_brief(self, node: Any, brief: dict[str, Any]) -> None:
        # A crashed worker's replacement has a new id, but the same spec.
        brief["slot"] = self._slots.setdefault(id(node and node.gateway.spec), len(self._slots))

    @cached_property
    def device(self) -> Device:
        if self.serials:
            link = Link(self.server, self.serials[self.run.brief["slot"]])
        else:
            from ...simulator.server import Simulator

            simulator = self._started.enter_context(Simulator())
            link = Link(Server("127.0.0.1", simulator.port), next(iter(simulator.phones)))
        return Device(link, Settling(patience=SETTLE.get(self.run.config)))

    def pytest_droid_device(self) -> Device:
        return self.device
