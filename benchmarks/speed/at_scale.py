"""Measures a run with many workers, one with many items, and one that uses none of our fixtures."""

import json
import subprocess
import sys
import time
from statistics import median

import measuring
from cases import SECONDS_A_STEP
from rows import at_most

from pytest_droidagent.runner import suites

STAND_INS = ("--droid-suite=stand_ins", "--droid-agent=idle")
WORKERS = 8
STARTUP_PAIRS = 100


def write_stand_ins(folder):
    """Write the step counts of android_world's tasks, and return their optimal steps."""
    specs = suites.load(["android_world"])
    counts = {
        spec.name: {"max_steps": spec.max_steps, "optimal_steps": spec.optimal_steps}
        for spec in specs
    }
    (folder / "tasks.json").write_text(json.dumps(counts))
    return [spec.optimal_steps for spec in specs]


def scheduling(folder):
    steps = write_stand_ins(folder)
    lower_bound = SECONDS_A_STEP * max(sum(steps) / WORKERS, *steps)
    arguments = ("test_sleep", *STAND_INS, f"-n{WORKERS}")
    ours = measuring.pytest(folder / "ours", *arguments)["first_to_last"]
    xdist = measuring.pytest(folder / "xdist", *arguments, "-pdefault_scheduler")["first_to_last"]
    yield at_most(1.1, "116 items on 8 workers, against the lower bound", ours, lower_bound, "s")
    yield at_most(None, "The same, against xdist's scheduler", ours, xdist, "s")


def startup(folder):
    def milliseconds(*args):
        start = time.monotonic()
        command = [sys.executable, "-m", "pytest", *args]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return 1000 * (time.monotonic() - start)

    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "test_plain.py").write_text("def test_plain(): pass\n")
    milliseconds()  # fills the caches
    loaded = []
    disabled = []
    for _ in range(STARTUP_PAIRS):
        loaded.append(milliseconds())
        disabled.append(milliseconds("-p", "no:droidagent"))
    measure = "Start-up with none of our fixtures, against disabled"
    yield at_most(1.1, measure, median(loaded), median(disabled), "ms")


def scale(folder):
    write_stand_ins(folder)
    arguments = ("test_step_agent", *STAND_INS, "-n2")
    many = measuring.pytest(folder / "many", *arguments, "--droid-trials=10")
    few = measuring.pytest(folder / "few", *arguments, "--droid-trials=1")
    yield at_most(11, "Time at 1,160 items, against 116", many["seconds"], few["seconds"], "s")
    yield at_most(2, "Controller memory there", many["megabytes"], few["megabytes"], "MB")
