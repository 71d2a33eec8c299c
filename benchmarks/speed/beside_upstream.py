"""Plays the same tasks with the same actions under our plugin and under android_world's runner."""

from statistics import mean

import measuring
import phones
from rows import times_less
from scripts import TASKS


def under_upstream(folder, mode, *, realistic=True):
    with phones.emulator(folder, realistic=realistic) as phone:
        return measuring.python(folder, "-m", "upstream_runner", mode, *phone)


def under_plugin(folder, test, *options, realistic=True):
    with phones.emulator(folder, realistic=realistic) as phone:
        options = (*phone.options, "--droid-suite=android_world", *options)
        return measuring.pytest(folder, test, *options)


def actions(measured):
    return [step["action"] for step in measured["records"]]


def seconds_a_step(measured):
    return mean(step["seconds"] for step in measured["records"])


def steps(folder, methods):
    theirs = under_upstream(folder / "upstream", "tasks")
    their_kilobytes = measuring.kilobytes(folder / "upstream/run")
    for method in methods:
        options = (f"--droid-tasks={','.join(TASKS)}", f"--droid-observe={method}")
        ours = under_plugin(folder / method, "test_t3a", *options)
        if sorted(actions(ours)) != sorted(actions(theirs)):
            raise SystemExit(f"the sides took other steps: {actions(ours)}, {actions(theirs)}")
        target = None if method == "adb" else 1.5
        measure = f"A step of T3A by {method} ({len(actions(ours))} steps)"
        yield times_less(target, measure, seconds_a_step(ours), seconds_a_step(theirs), "s")
        measure = "That whole run, with set-ups and checks"
        yield times_less(None, measure, ours["seconds"], theirs["seconds"], "s")
        kilobytes = measuring.kilobytes(folder / method / "run")
        yield times_less(1, "What it stored", kilobytes, their_kilobytes, "kB")


def memory(folder):
    """Uses the plain phone, since a phone's delays cost no memory."""
    options = ("--droid-tasks=SystemWifiTurnOn", "--droid-max-steps=120")
    ours = under_plugin(folder / "ours", "test_long_way", *options, realistic=False)
    theirs = under_upstream(folder / "upstream", "long", realistic=False)
    yield times_less(5, "Peak memory over 120 steps", ours["megabytes"], theirs["megabytes"], "MB")
