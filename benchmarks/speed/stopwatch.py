"""A pytest plugin that times a run from the end of collection to the last file written."""

import json
import re
import time
from pathlib import Path

import pytest

marks = {"starts": [], "stops": []}
records = []


def record(**facts):
    """Keep one measurement, such as a step's time, for ``save``."""
    records.append(facts)


def save(**measured):
    """Write these figures, the records and this process's peak memory to ``measured.json``."""
    # getrusage would count the parent's peak too, which it carries over an exec.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    measured["megabytes"] = int(peak[1]) / 1024
    Path("measured.json").write_text(json.dumps(measured | {"records": records}, indent=1))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop():
    marks["loop"] = time.monotonic()


def pytest_runtest_logreport(report):
    marks["starts"].append(report.start)
    marks["stops"].append(report.stop)


def pytest_unconfigure(config):
    if marks["starts"] and not hasattr(config, "workerinput"):
        span = max(marks["stops"]) - min(marks["starts"])
        save(seconds=time.monotonic() - marks["loop"], first_to_last=span)
