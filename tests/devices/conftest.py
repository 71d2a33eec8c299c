"""A realistic phone whose times are scaled down, and a manager for it."""

from contextlib import ExitStack, closing

import pytest

from pytest_droidagent.devices.pool import DeviceAddress, DeviceRequest, Pool
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.runner.devices import DeviceManager, Preparation
from pytest_droidagent.simulator.server import Simulator

SCALE = 0.05


@pytest.fixture
def realistic():
    with Simulator(realistic=True, time_scale=SCALE) as simulator:
        yield simulator


@pytest.fixture
def manage():
    """Makes a manager for a simulator's phone, from the arguments of ``Preparation``."""
    with ExitStack() as held:

        def make(simulator, grpc_port=None, **preparation):
            address = DeviceAddress(f"127.0.0.1:{simulator.port}", "sim-0", grpc_port)
            request = DeviceRequest("sim-0", address.server, allow_physical=True)
            preparation.setdefault("settling", Settling(patience=SCALE))
            manager = DeviceManager(address, 0, Pool(request), request, Preparation(**preparation))
            return held.enter_context(closing(manager))

        yield make
