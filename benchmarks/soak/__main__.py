"""Plays many short episodes under faults, killing and resuming the run on the way. Needs Linux.

It prints its figures, and exits 1 if a target is missed.
docs/reference/performance.md has the method.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1]))  # for the stand-ins of the tests

import figures  # noqa: E402
import processes  # noqa: E402
import pytest  # noqa: E402
import workload  # noqa: E402

from tests.support.sdk import Sdk  # noqa: E402

#: The share of the commands that each fault strikes, among those that it suits.
FAULT_RATES = {
    "drop": 0.001,
    "idle": 0.003,
    "warning": 0.02,
    "restart": 0.0001,
    "dialog": 0.0001,
    "silence": 0.00002,
    "death": 0.00002,
}
#: The controller is killed each time that this share of the episodes has been played.
KILLS = (0.05, 0.15, 0.3, 0.5)
#: The seconds that a dead controller's workers and emulators have to end.
GRACE = 60
INI = """\
[pytest]
addopts = -p no:randomly -q --tb=line --max-worker-restart=1000
droid_suite = workload
droid_device = avd:Pixel
droid_settle = 0
droid_device_timeout = 10
droid_retries = 6
"""


class Soak:
    """One run, which is started, killed and resumed until it has finished."""

    def __init__(self, folder, sdk, episodes, workers):
        self._folder = folder
        self._sdk = sdk
        self._episodes = episodes
        self._workers = workers
        self._bytes_read = 0
        self._played = set()
        self.run = folder / "run"
        self.stretches = []

    def play(self):
        for share in KILLS:
            self._play_stretch(kill_at=share * self._episodes)
        self._play_stretch(kill_at=None)

    def _play_stretch(self, kill_at):
        """Run pytest until it ends, or until ``kill_at`` episodes have a result."""
        controller = self._start_pytest()
        memory = defaultdict(list)
        played_before = len(self._played)
        while controller.poll() is None:
            time.sleep(0.5)
            played = self._count_played()
            if played_before < played < self._episodes:
                for name, pid in _pytest_processes(controller.pid).items():
                    memory[name].append((played, processes.megabytes(pid)))
            if kill_at is not None and played >= kill_at:
                controller.kill()
                controller.wait()
        left = self._end_leftovers()
        self.stretches.append(figures.Stretch(controller.returncode, memory, left))
        print(f"Exit code {controller.returncode} at {self._count_played():,} episodes", flush=True)

    def _start_pytest(self):
        where = "--droid-resume" if self.stretches else "--droid-out"
        arguments = [
            f"{where}={self.run}",
            f"-n{self._workers}",
            f"--droid-trials={self._episodes // workload.TASKS}",
            self._sdk.option,
        ]
        with (self._folder / f"pytest-{len(self.stretches)}.log").open("wb") as log:
            command = [sys.executable, "-m", "pytest", *arguments]
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)

    def _count_played(self):
        """Give the number of episodes that have a result other than an error."""
        metrics = self.run / "metrics.jsonl"
        if not metrics.exists():
            return 0
        with metrics.open("rb") as lines:
            lines.seek(self._bytes_read)
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                self._bytes_read += len(line)
                result = json.loads(line)
                if result["outcome"] != "error":
                    self._played.add((result["task"], result["trial"]))
        return len(self._played)

    def _end_leftovers(self):
        """Wait for what pytest started to end. Kill what does not, and give its commands."""
        deadline = time.monotonic() + GRACE
        while self._orphans() and time.monotonic() < deadline:
            time.sleep(0.1)
        left = []
        for pid in self._orphans():
            left.append(processes.command_of(pid))
            os.kill(pid, signal.SIGKILL)
        return left

    def _orphans(self):
        return [pid for pid in processes.running_children() if pid != self._sdk.process.pid]


def _pytest_processes(controller):
    """Give the controller and its workers, by name."""
    found = {"controller": controller}
    for pid in processes.children(controller):
        if "sys.stdin.readline" in processes.command_of(pid):  # as execnet starts a worker
            found[f"worker {pid}"] = pid
    return found


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python benchmarks/soak", description=__doc__)
    parser.add_argument("--episodes", type=int, default=10_000, help="default: 10000")
    parser.add_argument("--workers", type=int, default=2, help="default: 2")
    parser.add_argument("--seed", type=int, default=0, help="of the devices' faults")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the run and its logs here")
    arguments = parser.parse_args()
    if arguments.episodes < 1 or arguments.episodes % workload.TASKS:
        parser.error(f"--episodes: expected a multiple of {workload.TASKS}")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"--keep: {arguments.keep} exists already")
    return arguments


def prepare(folder, seed, held):
    """Write the project, and give an SDK whose stand-in emulators have the faults."""
    (folder / "home").mkdir(parents=True)
    (folder / "pytest.ini").write_text(INI)
    (folder / "test_soak.py").write_text("from workload import test_agent\n")
    environment = held.enter_context(pytest.MonkeyPatch.context())
    environment.setenv("HOME", str(folder / "home"))
    environment.setenv("PYTHONPATH", str(HERE), prepend=os.pathsep)
    sdk = Sdk(folder / "sdk", environment, held)
    script = sdk.emulator.read_text()
    sdk.emulator.write_text(script.replace("tests.support.emulator", "small_emulator"))
    sdk.avd(seed=seed, rates=FAULT_RATES)
    sdk.start_server()
    return sdk


def main():
    arguments = parse_arguments()
    processes.adopt_orphans()
    start = time.monotonic()
    with ExitStack() as held:
        folder = arguments.keep or Path(held.enter_context(tempfile.TemporaryDirectory()))
        folder = folder.absolute()
        sdk = prepare(folder, arguments.seed, held)
        soak = Soak(folder, sdk, arguments.episodes, arguments.workers)
        soak.play()
        samples = [vars(stretch) for stretch in soak.stretches]
        (folder / "stretches.json").write_text(json.dumps(samples))
        all_met = figures.show(soak.run, arguments.episodes, soak.stretches)
        print(f"Emulators launched: {len(sdk.launches)}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    minutes = (time.monotonic() - start) / 60
    print(f"{minutes:.1f} minutes, and {(usage.ru_utime + usage.ru_stime) / 60:.1f} of CPU")
    return 0 if all_met else 1


sys.exit(main())
