"""Episodes with no task behind them, and a realistic phone ten times as quick as a real one."""

import pytest

from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.core.episode import Episode
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.simulator.server import Simulator

TIME_SCALE = 0.1


class AnyTask:
    max_steps = 20

    def __init__(self, device):
        self.device = device

    def finished(self):
        return False


@pytest.fixture
def start_episode():
    def start_episode(device):
        episode = Episode(task="AnyTask", device=device.info)
        return LiveEpisode(episode, AnyTask(device), lambda screen: screen)

    return start_episode


@pytest.fixture
def realistic_simulator():
    with Simulator(realistic=True, time_scale=TIME_SCALE) as simulator:
        yield simulator


@pytest.fixture
def realistic_phone(realistic_simulator):
    return realistic_simulator.phones["sim-0"]


@pytest.fixture
def realistic_device(realistic_simulator):
    link = Link(Server("127.0.0.1", realistic_simulator.port), "sim-0")
    return Device(link, Settling(patience=TIME_SCALE))


@pytest.fixture
def realistic_options(realistic_simulator):
    """The options with which a run plays on that phone."""
    server = f"--droid-adb-server=127.0.0.1:{realistic_simulator.port}"
    return [server, "--droid-device=sim-0", f"--droid-settle={TIME_SCALE}"]
