"""Do the built-in tasks' results depend on anything but the seed?

Runs the suite twice: in order in one process, and then backwards on two workers, in another time
zone and with another PYTHONHASHSEED. Compares each episode's goal, outcome, score, actions and
screenshots. The arguments go to pytest.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TEST = """
def test_agent(android_task, emulator, agent):
    assert emulator.run(agent, android_task).success
"""
BACKWARDS = """
import pytest

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    yield
    items.reverse()
"""
OPTIONS = ("--droid-suite=builtin", "--droid-agent=scripted", "--droid-settle=0", "--droid-out=run")
COMPARED = ("goal", "outcome", "score", "steps", "actions", "state_changes")


def episodes(conftest: str, *arguments: str, **environment: str) -> dict:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_agent.py").write_text(TEST)
        (folder / "conftest.py").write_text(conftest)
        command = [sys.executable, "-m", "pytest", *OPTIONS, *arguments, *sys.argv[1:]]
        subprocess.run(command, cwd=folder, env=os.environ | environment, stdout=sys.stderr)
        run = folder / "run"
        lines = map(json.loads, (run / "metrics.jsonl").read_bytes().splitlines())
        return {
            (line["task"], line["trial"]): (
                [line[key] for key in COMPARED],
                [path.read_bytes() for path in sorted((run / line["trace"]).rglob("*.png"))],
            )
            for line in lines
        }


def main() -> int:
    first = episodes("", TZ="UTC", PYTHONHASHSEED="1")
    second = episodes(BACKWARDS, "-n2", TZ="Pacific/Kiritimati", PYTHONHASHSEED="2")
    different = [key for key in first | second if first.get(key) != second.get(key)]
    screenshots = sum(len(images) for _, images in first.values())
    print(f"{len(first)} episodes, {screenshots} screenshots: {len(different)} episodes differ")
    for task, trial in different:
        print(f"{task}-{trial}")
    return int(bool(different))


if __name__ == "__main__":
    sys.exit(main())
