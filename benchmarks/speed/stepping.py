"""Measures our steps on the realistic phone: their time, their stale captures and their dumps."""

from statistics import mean

import measuring
import phones
from probes import TOUR_STEPS
from rows import Row, at_most
from scripts import TASKS

from pytest_droidagent.simulator.server import Simulator

DUMPS_A_STEP = 1.3
#: The adb path mostly waits, so several phones shorten the measurement.
DUMP_PHONES = 4


def floor(folder, methods):
    for method in methods:
        with phones.emulator(folder / method) as phone:
            suite = ("--droid-suite=android_world", f"--droid-tasks={','.join(TASKS)}")
            options = (*phone.options, *suite, f"--droid-observe={method}")
            records = measuring.pytest(folder / method, "test_floor", *options)["records"]
        steps = [record for record in records if "action" in record]
        seconds = mean(step["seconds"] for step in steps)
        animation = mean(step["animation"] for step in steps)
        look = mean(record["look"] for record in records if "look" in record)
        measure = (
            f"A step by {method}, against {animation:.2f} s of animation + {look:.2f} s a look"
        )
        yield at_most(1.5, measure, seconds, animation + look, "s")


def stale(folder, methods):
    for method in methods:
        with phones.emulator(folder / method) as phone:
            options = (*phone.options, "--droid-suite=probes", f"--droid-observe={method}")
            steps = measuring.pytest(folder / method, "test_stale", *options)["records"]
        count = sum(step["stale"] for step in steps)
        met = count == 0 and len(steps) == TOUR_STEPS
        measure = f"Stale or splash captures by {method}"
        yield Row(measure, f"{count} of {len(steps)}", target="none", met=met)


def dumps(folder):
    with Simulator(DUMP_PHONES, realistic=True, time_scale=1) as simulator:
        measuring.pytest(
            folder,
            "test_step_agent",
            f"-n{DUMP_PHONES}",
            f"--droid-adb-server=127.0.0.1:{simulator.port}",
            f"--droid-device={','.join(simulator.phones)}",
            "--droid-suite=builtin",
            "--droid-agent=scripted",
            "--droid-observe=adb",
        )
        count = sum(phone.counts["dumps"] for phone in simulator.phones.values())
    steps = measuring.count_steps(folder / "run")
    yield Row(
        "Dumps by adb, over the built-in tasks with their set-up and check",
        f"{count} dumps",
        f"{steps} steps",
        f"{count / steps:.2f}",
        f"at most {DUMPS_A_STEP}",
        count / steps <= DUMPS_A_STEP,
    )
