"""``--droid-device sim:realistic``, and how ``auto`` chooses to observe it."""

import json

import pytest

from pytest_droidagent.core.episode import Key
from pytest_droidagent.models.cassette import path_of
from tests.support.quick import use_quick_tasks

ADB = "--droid-observe=adb"


@pytest.fixture
def observed(project, monkeypatch):
    """Runs pytest on a quickened realistic phone, and gives how its last episode was observed."""
    monkeypatch.setenv("_DROIDAGENT_SIM_TIME_SCALE", "0.02")
    use_quick_tasks(project, 5, 5, droid_device="sim:realistic", droid_settle=0.02)

    def run(*arguments):
        assert project.run(*arguments).ret == 0
        device = project.metrics()[-1]["device"]
        assert device["kind"] == "simulated"
        return device["observation"]

    return run


def test_auto_prefers_the_resident_server_but_not_on_the_plain_phone(observed):
    assert observed("-kT0") == "resident"
    assert observed("-kT0", "--droid-device=sim") == "adb"


def test_auto_keeps_to_the_method_of_a_baseline(observed):
    saving = "--droid-save-baseline=baseline.json", "--droid-trials=1"
    assert observed("-kT0", *saving, ADB) == "adb"
    assert observed("-kT1", *saving) == "adb"
    assert observed("-kT0", "--droid-baseline=baseline.json", "--droid-gate=strict") == "adb"
    assert observed(*saving) == "resident"  # it replaces every task


def test_auto_keeps_to_the_method_of_a_resumed_run(project, observed):
    observed("-kT0", "--droid-out=run", ADB)
    path = project.path / "run/run.json"
    summary = json.loads(path.read_bytes())
    summary["options"]["observe"] = "auto"  # as when auto had fallen back
    path.write_text(json.dumps(summary))
    assert observed("--droid-resume=run") == "adb"


def test_auto_keeps_to_adb_for_a_released_cassette(project, observed, fixtures):
    cassette = (fixtures / "formats/cassette-1.json").read_text("utf-8")
    key = Key("quick", "test_agent.py::test_agent", "T0", 0)
    project.write(path_of(project.path / "cassettes", key), cassette)
    assert observed("-kT0", "--droid-record=auto") == "adb"


def test_an_unknown_simulated_phone_is_refused(project):
    result = project.run("--droid-device=sim:real")
    result.stderr.fnmatch_lines(["*--droid-device: expected sim or sim:realistic*"])
