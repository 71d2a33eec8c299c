"""Runs what is measured in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def python(folder, *args):
    """Run Python in ``folder``, and return what it left there in ``measured.json``."""
    folder.mkdir(parents=True, exist_ok=True)
    path = os.pathsep.join(filter(None, [str(HERE), str(ROOT), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, *map(str, args)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{args} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return json.loads((folder / "measured.json").read_bytes())


def pytest(folder, test, *args):
    """Run one of the tests in ``cases.py``, with the run folder at ``folder/run``."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]\naddopts = -p no:randomly\n")
    (folder / "test_case.py").write_text(f"from cases import {test}\n")
    return python(folder, "-m", "pytest", "-q", "-p", "stopwatch", "--droid-out=run", *args)


def kilobytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1000


def count_steps(run):
    lines = (run / "metrics.jsonl").read_bytes().splitlines()
    return sum(json.loads(line)["steps"] for line in lines)
