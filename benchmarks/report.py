"""Time and memory to build a report, and time to open it, at 116, 580 and 1,160 episodes.

    python benchmarks/report.py

The built-in suite is played once, and its episodes are copied under 116 names. Each copy's screens
get an activity of their own, so that no work can be shared between copies.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from pytest_droidagent.storage.run import RunFolder

TASKS = 116
TEST = "def test_agent(android_task, emulator, agent):\n    emulator.run(agent, android_task)\n"
FLAGS = "gpu quic background-networking component-update sync"
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def play(folder):
    (folder / "test_agent.py").write_text(TEST)
    options = "--droid-suite=builtin --droid-agent=scripted --droid-settle=0 --droid-out=played"
    command = [sys.executable, "-m", "pytest", *options.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return RunFolder(folder / "played")


def multiply(played, path, trials):
    run = RunFolder.create(path, path)
    run.write_summary(replace(played.read_summary(), planned=TASKS * trials))
    names = zip(range(TASKS), cycle(played.results()))
    for (number, result), trial in product(names, range(trials)):
        copy = replace(result, task=f"{result.task}{number}", trial=trial)
        copy.trace = f"episodes/{copy.task}-{trial}"
        shutil.copytree(played.path / result.trace, path / copy.trace, copy_function=os.link)
        episode = json.loads((file := path / copy.trace / "episode.json").read_bytes())
        for screen in episode["screens"]:
            screen["activity"] += f"{number}.{trial}"
        file.unlink()
        file.write_text(json.dumps(episode))
        run.append(copy)
    return path


def build(run):
    """Seconds of processor time, and peak megabytes."""
    command = [sys.executable, "-m", "pytest_droidagent.cli", "report", run]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def show(run):
    """Milliseconds of the page's processor time until it is painted, and its requests."""
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in FLAGS.split()]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        times, requests = [], set()
        for _ in range(3):
            page = browser.new_page()
            page.on("request", lambda request: requests.add(request.url))
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto((run / "report.html").as_uri())
            page.evaluate(PAINTED)
            metrics = tools.send("Performance.getMetrics")["metrics"]
            times += [1000 * m["value"] for m in metrics if m["name"] == "TaskDuration"]
    return median(times), len(requests)


def main():
    with tempfile.TemporaryDirectory() as name:
        played, built = play(folder := Path(name)), {}
        print("episodes  build s  peak MB  page kB  open ms  requests")
        for trials in (1, 5, 10):
            run = multiply(played, folder / str(trials), trials)
            seconds, megabytes = built[trials] = build(run)
            size, (opened, requests) = (run / "report.html").stat().st_size / 1000, show(run)
            row = f"{seconds:7.1f}  {megabytes:7.0f}  {size:7.0f}  {opened:7.0f}  {requests:8}"
            print(f"{TASKS * trials:8}  {row}", flush=True)
    time, memory = (many / few for many, few in zip(built[10], built[1], strict=True))
    print(f"Ten times the episodes take {time:.1f} times the time, {memory:.2f} times the memory.")
    return time > 11 or memory > 11


if __name__ == "__main__":
    sys.exit(main())
