"""Gives the tests the one emulator that ``DROIDAGENT_REAL_DEVICE`` names, and never another."""

import os
import re
import subprocess
import sys

import pytest
from filelock import FileLock

VARIABLE = "DROIDAGENT_REAL_DEVICE"


@pytest.fixture
def serial(tmp_path_factory):
    """The named device's serial. xdist's workers take turns with it."""
    named = os.environ.get(VARIABLE, "").strip()
    if not named:
        pytest.skip(f"{VARIABLE} does not name an attached emulator, such as emulator-5554")
    # These would let the product choose the devices.
    if re.search(r"^(auto|sim)$|^(avd|sim|recorded):|[,\s]", named, re.IGNORECASE):
        pytest.fail(f"{VARIABLE} takes one serial from `adb devices`, not {named!r}", pytrace=False)
    with FileLock(tmp_path_factory.getbasetemp().parent / "droidagent-real-device.lock"):
        yield named


@pytest.fixture
def run_module(tmp_path):
    """Runs ``python -m`` in the test's folder, prints the output and returns the exit code.

    ``pytester`` would move the home folder, where adb's keys and the console's token are.
    """
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")
    }

    def run(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode

    return run
