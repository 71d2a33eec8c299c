"""Many workers, many items, and none at all."""

import json
import subprocess
import sys
import time
from statistics import median

import measuring
from cases import SECONDS_A_STEP

from pytest_droidagent.runner import suites

STAND_INS = ("--droid-suite=stand_ins", "--droid-agent=idle")
WORKERS = 8


def write_stand_ins(folder):
    specs = suites.load(["android_world"])
    counts = {s.name: {"max_steps": s.max_steps, "optimal_steps": s.optimal_steps} for s in specs}
    (folder / "tasks.json").write_text(json.dumps(counts))
    return [spec.optimal_steps for spec in specs]


def within(measure, ours, other, unit, limit=None):
    figures = (f"{value:,.{0 if value > 99 else 1}f} {unit}" for value in (ours, other))
    target = f"at most {limit}" if limit else ""
    return measure, *figures, f"{ours / other:.2f}", target, not limit or ours / other <= limit


def scheduling(folder):
    steps = write_stand_ins(folder)
    bound = SECONDS_A_STEP * max(sum(steps) / WORKERS, *steps)
    ours, default = (
        measuring.pytest(folder / name, "test_sleep", *STAND_INS, f"-n{WORKERS}", *more)
        for name, more in (("a", []), ("b", ["-p", "default_scheduler"]))
    )
    span = ours["first_to_last"]
    yield within("116 items on 8 workers, against the lower bound", span, bound, "s", 1.1)
    yield within("The same, against xdist's scheduler", span, default["first_to_last"], "s")


def startup(folder):
    def once(*args):
        start = time.monotonic()
        command = [sys.executable, "-m", "pytest", *args]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return 1000 * (time.monotonic() - start)

    (folder / "test_plain.py").write_text("def test_plain(): pass\n")
    pairs = [(once(), once("-p", "no:droidagent")) for _ in range(101)][1:]
    loaded, disabled = map(median, zip(*pairs, strict=True))
    yield within(
        "Start-up with none of our fixtures, against disabled", loaded, disabled, "ms", 1.1
    )


def scale(folder):
    write_stand_ins(folder)
    many, few = (
        measuring.pytest(folder / n, "test_step_agent", *STAND_INS, "-n2", f"--droid-trials={n}")
        for n in ("10", "1")
    )
    yield within("Time at 1,160 items, against 116", many["seconds"], few["seconds"], "s", 11)
    yield within("Controller memory there", many["megabytes"], few["megabytes"], "megabytes", 2)
