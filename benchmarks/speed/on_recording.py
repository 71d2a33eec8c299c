"""Measures the built-in suite on its own recording: the time, the size, and memory at scale."""

import json
import shutil

import measuring
from rows import Row, at_most, times_less

SUITE = ("test_step_agent", "--droid-suite=builtin", "--droid-agent=scripted")
FEW_TRIALS = 2
MANY_TRIALS = 20


def recorded(folder):
    live = measuring.pytest(folder / "live", *SUITE, "--droid-device=sim:realistic")
    run = folder / "live" / "run"
    again = on_recording(folder / "again", run)
    measure = "The built-in suite on its recording, against sim:realistic"
    yield times_less(20, measure, again["seconds"], live["seconds"], "s")
    size = measuring.kilobytes(run / "episodes") / measuring.count_steps(run)
    yield Row("The recording's size, for each step", f"{size:,.0f} kB")

    few = on_recording(folder / "few", repeated(run, FEW_TRIALS))
    many = on_recording(folder / "many", repeated(run, MANY_TRIALS))
    measure = f"Peak memory at {MANY_TRIALS} trials of each task, against {FEW_TRIALS}"
    yield at_most(1.25, measure, many["megabytes"], few["megabytes"], "MB")


def on_recording(folder, run):
    measured = measuring.pytest(folder, *SUITE, f"--droid-device=recorded:{run}")
    shutil.rmtree(folder / "run")
    return measured


def repeated(run, trials):
    """Return a copy of the run in which each episode stands for this many trials."""
    copy = run.with_name(f"{trials}-trials")
    shutil.copytree(run, copy)
    results = [json.loads(line) for line in (run / "metrics.jsonl").read_bytes().splitlines()]
    lines = [json.dumps(each | {"trial": trial}) for each in results for trial in range(trials)]
    (copy / "metrics.jsonl").write_text("\n".join(lines) + "\n")
    return copy
