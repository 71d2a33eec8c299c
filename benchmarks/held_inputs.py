"""Measures how much longer a black box's ``input`` takes because its steps are recorded.

    python benchmarks/held_inputs.py

A small agent walks through Settings on the realistic phone, at the published costs. Before each
input it pauses, looks at the screen and thinks. The hold is an input's time behind the proxy, less
the time of the same input sent straight to the phone.
"""

import statistics
import time
from pathlib import Path
from types import SimpleNamespace

import adbutils

from pytest_droidagent.agents.blackbox.play import play
from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.core import hierarchy
from pytest_droidagent.core.episode import Episode
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.runner.observation import observed_by
from pytest_droidagent.simulator.server import Simulator

ROUTE = ["Settings", "Network & internet", "Internet", "Wi-Fi"]
SCREENSHOT = "screencap -p /sdcard/screen.png"
DUMP = "uiautomator dump"
#: How the device is observed, how the agent looks, and its seconds of pausing and of thinking.
CASES = [
    ("resident", SCREENSHOT, 1, 2),
    ("adb", SCREENSHOT, 1, 2),
    ("resident", DUMP, 1, 2),
    ("resident", DUMP, 0, 0),
    ("resident", SCREENSHOT, 0, 0),
]


def timed_shell(phone, command):
    start = time.monotonic()
    phone.shell(command)
    return time.monotonic() - start


def measure(method, look, pause, thinking):
    """Return the seconds of each input and of each look, the bare input's, and the episode."""
    inputs = []
    looks = []

    def agent(goal):
        phone = adbutils.adb.device()
        for label in ROUTE:
            looks.append(timed_shell(phone, look))
            screen = Screen(hierarchy.parse(simulator.phones["sim-0"].settled_xml()))
            x, y = screen.find(text=label).bounds.center
            time.sleep(thinking)
            inputs.append(timed_shell(phone, f"input tap {x} {y}"))
            time.sleep(pause)

    with Simulator(realistic=True) as simulator:
        device = Device(Link(Server("127.0.0.1", simulator.port), "sim-0"))
        with observed_by(method, device):
            task = SimpleNamespace(device=device, max_steps=20)
            live = LiveEpisode(Episode(task="Walk"), task, lambda screen: screen)
            play(agent, live, adb="adb", watch="auto", folder=Path(), log=print, every_screen=False)
        direct = adbutils.AdbClient(port=simulator.port).device()
        bare = statistics.median(timed_shell(direct, "input tap 1 1") for _ in range(3))
    return inputs, looks, bare, live.episode


def main():
    for case in CASES:
        inputs, looks, bare, episode = measure(*case)
        holds = [max(0, seconds - bare) for seconds in inputs]
        seen = sum(bool(screen.roots) for screen in episode.screens[: len(ROUTE)])
        print(
            f"{case}: held {statistics.median(holds):.2f} s, at most {max(holds):.2f} s; "
            f"{statistics.median(inputs) / bare:.1f} times a bare input; "
            f"a look took {statistics.median(looks):.1f} s; {seen} of {len(ROUTE)} trees recorded",
            flush=True,
        )


if __name__ == "__main__":
    main()
