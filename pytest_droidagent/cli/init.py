"""Write a first test and its configuration into the current folder."""

import argparse
import re
from pathlib import Path

from . import YES

TEST = """\
def test_agent(android_task, emulator, agent):
    episode = emulator.run(agent, android_task)
    assert episode.success
    assert episode.score >= 70
    # To check the route too: ask for the essential_states fixture, add the line below,
    # and run pytest --snapshot-update once.
    # assert episode == essential_states
"""
CONFIGURATION = """\
[pytest]
# builtin runs on the simulated phone. Also: android_world, or a module of your own tasks.
droid_suite = builtin
# scripted plays each task's known solution. Your own agent is module:factory.
droid_agent = scripted
# With a baseline, each commit starts its tasks on other instances, so that all get played.
droid_rotate = HEAD
"""
_DEDICATED = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED = ("pyproject.toml", "tox.ini", "setup.cfg")


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no arguments."""


def _existing_configuration() -> Path | None:
    for path in map(Path, _DEDICATED + _SHARED):
        if path.is_file() and (
            path.name in _DEDICATED or re.search(rb"(?m)^\[(tool[.:])?pytest\b", path.read_bytes())
        ):
            return path
    return None


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        print(f"Kept {path}, which exists.")
    else:
        print(f"Wrote {path}.")


def run(arguments: argparse.Namespace) -> int:
    _create(Path("test_agent.py"), TEST)
    existing = _existing_configuration()
    if existing:  # a new pytest.ini would hide it from pytest
        print(
            f"Kept {existing}, which configures pytest. Set droid_suite and droid_agent there, or"
        )
        print("run: pytest test_agent.py --droid-suite builtin --droid-agent scripted")
    else:
        _create(Path("pytest.ini"), CONFIGURATION)
        print("Now run: pytest")
    return YES
