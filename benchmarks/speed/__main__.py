"""Measures the harness, each row as a ratio within this one run. Needs Linux and android_world.

It prints a table, and exits 1 if a target is missed. docs/reference/performance.md has the method.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2]))  # for the stand-ins of the tests

import at_scale
import beside_upstream
import on_recording
import stepping

#: These take the ways to observe as well as a folder.
BY_METHOD = {"steps": beside_upstream.steps, "floor": stepping.floor, "stale": stepping.stale}
OTHERS = {
    "dumps": stepping.dumps,
    "memory": beside_upstream.memory,
    "scheduling": at_scale.scheduling,
    "startup": at_scale.startup,
    "scale": at_scale.scale,
    "recorded": on_recording.recorded,
}
GROUPS = [*BY_METHOD, *OTHERS]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python benchmarks/speed", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; default: all")
    parser.add_argument(
        "--observe",
        action="append",
        choices=("resident", "forwarder", "adb"),
        help=f"for {', '.join(BY_METHOD)}; may be repeated. Default: resident and forwarder",
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the runs, and each step's time, here"
    )
    arguments = parser.parse_args()
    unknown = [name for name in arguments.groups if name not in GROUPS]
    if unknown:
        parser.error(f"unknown: {', '.join(unknown)}")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"--keep: {arguments.keep} exists already")
    return arguments


def measure(name, folder, methods):
    folder.mkdir(parents=True)
    if name in BY_METHOD:
        return BY_METHOD[name](folder, methods)
    return OTHERS[name](folder)


def main():
    arguments = parse_arguments()
    methods = arguments.observe or ["resident", "forwarder"]
    machine = f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
    print(f"{machine}; load average {os.getloadavg()[0]:.1f}\n")
    print("| Measure | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    all_met = True
    with tempfile.TemporaryDirectory() as temporary:
        root = (arguments.keep or Path(temporary)).absolute()
        for name in dict.fromkeys(arguments.groups or GROUPS):
            for row in measure(name, root / name, methods):
                print(row, flush=True)
                all_met = all_met and row.met
    return 0 if all_met else 1


sys.exit(main())
