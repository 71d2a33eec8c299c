"""The same tasks and actions on the same simulated phone, under our plugin and under upstream."""

from contextlib import contextmanager
from itertools import pairwise
from statistics import median
from unittest import mock

import measuring
from replies import TASKS

from pytest_droidagent.core.result import final
from pytest_droidagent.simulator import daemon
from pytest_droidagent.simulator.server import Simulator
from pytest_droidagent.simulator.ui import draw
from pytest_droidagent.storage.episodes import read_episode
from pytest_droidagent.storage.run import RunFolder


@contextmanager
def phone(transition):
    """A new phone's address, and the requests that reach it."""
    draw._png.cache_clear()  # or the second run would find its screens drawn
    with (
        Simulator(transition=transition) as simulator,
        mock.patch.object(daemon, "service", wraps=daemon.service) as service,
    ):
        yield f"127.0.0.1:{simulator.port}", service.call_args_list


def tap_trips(calls):
    """The median count of round trips from one tap to the next."""
    inputs = [(n, call.args[1]) for n, call in enumerate(calls) if ":input " in call.args[1]]
    return median(b - a for (a, x), (b, y) in pairwise(inputs) if " tap " in x and " tap " in y)


def ours(folder, test, transition=0, tasks=TASKS, *args):
    with phone(transition) as (address, calls):
        where = (f"--droid-adb-server={address}", "--droid-device=sim-0")
        what = ("--droid-suite=android_world", f"--droid-tasks={','.join(tasks)}")
        measured = measuring.pytest(folder, test, *where, *what, "--droid-agent=scripted", *args)
    results = final(RunFolder(folder / "run").results())
    episodes = [read_episode(folder / "run" / result.trace) for result in results]
    measured["screens"] = [screen for episode in episodes for screen in episode.screens]
    return per_step(measured | {"steps": sum(result.steps for result in results)}, folder, calls)


def theirs(folder, transition=0, mode="tasks"):
    with phone(transition) as (address, calls):
        measured = measuring.python(folder, "-m", "upstream_runner", address, mode)
    return per_step(measured, folder, calls)


def per_step(measured, folder, calls):
    return measured | {
        "ms": 1000 * measured["seconds"] / measured["steps"],
        "kB": measuring.size(folder / "run") / 1000 / measured["steps"],
        "trips": tap_trips(calls),
    }


def less(measure, us, them, unit, times):
    ratio = them[unit] / us[unit]
    figures = (f"{side[unit]:,.0f} {unit}" for side in (us, them))
    target = f"at least {times} times less" if times > 1 else "no more"
    return measure, *figures, f"{ratio:.1f} times less", target, ratio >= times


def steps(folder):
    us, them = ours(folder / "a", "test_step_agent"), theirs(folder / "b")
    if us["steps"] != them["steps"]:
        raise SystemExit("the two sides did not take the same steps")
    yield less("Harness time a step", us, them, "ms", 10)

    slow_us, slow_them = ours(folder / "c", "test_step_agent", 0.3), theirs(folder / "d", 0.3)
    pairs = list(zip(us["screens"], slow_us["screens"], strict=True))
    stale = sum(not at_once.same_as(delayed) for at_once, delayed in pairs)
    yield less("The same, with a 300 ms transition", slow_us, slow_them, "ms", 3)
    yield "Stale captures there", f"{stale} of {len(pairs)}", "", "", "none", not stale

    trips = (f"{side['trips']:g}" for side in (us, them))
    ratio = f"{them['trips'] / us['trips']:.1f} times fewer"
    yield "adb round trips for a tap", *trips, ratio, "at most 4", us["trips"] <= 4
    yield less("Time a step of unmodified T3A", ours(folder / "e", "test_t3a"), them, "ms", 1)
    yield less("Stored a step", us, them, "kB", 1)


def memory(folder):
    us = ours(folder / "a", "test_long_way", 0, ["SystemWifiTurnOn"], "--droid-max-steps=120")
    them = theirs(folder / "b", mode="long")
    yield less("Peak memory over 120 steps", us, them, "megabytes", 5)
