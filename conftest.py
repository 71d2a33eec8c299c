"""Fixtures that all the tests share."""

import json
import os
import pkgutil
import sys
import textwrap
from importlib import import_module
from pathlib import Path

import pytest

import pytest_droidagent
from pytest_droidagent.androidworld import loading
from pytest_droidagent.cli import main
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.simulator.server import Simulator

pytest_plugins = ["pytester"]
collect_ignore = ["benchmarks", "examples"]

ROOT = Path(__file__).parent
MODEL_VARIABLES = (
    *("OPENAI_", "AZURE_", "ANTHROPIC_", "GEMINI_"),
    *("GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GCP_API_KEY"),
)
TEST = """
def test_agent(android_task, emulator, agent):
    episode = emulator.run(agent, android_task)
    assert episode.success
"""


def pytest_runtest_setup(item):
    if item.get_closest_marker("android_world") and not loading.installed():
        pytest.skip("android_world is not installed; it is not on PyPI")


@pytest.fixture
def pytester(pytester, monkeypatch):
    """Inner runs keep their order: pytest-randomly is off unless a test asks for it."""
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:randomly")
    return pytester


@pytest.fixture(scope="session")
def _imported():
    """pytester forgets what a run imports, and extension modules cannot be imported twice."""
    for name in ("numpy", "yaml", "PIL.ImageFont", "PIL.PngImagePlugin"):
        import_module(name)
    _ = import_module("openai").OpenAI(api_key="none").chat.completions  # imports its transport
    for module in pkgutil.walk_packages(pytest_droidagent.__path__, "pytest_droidagent."):
        if ".androidworld." not in module.name and not module.name.endswith("__main__"):
            import_module(module.name)
    if loading.installed():
        for name in ("registry", "agents.t3a", "agents.m3a"):
            loading.load(name)
        import_module("pytest_droidagent.androidworld.env")
    for name in ("agent", "suite"):
        import_module(f"pytest_droidagent.androidworld.{name}")


class Project:
    """A user's folder: one test, the built-in suite and the scripted agent."""

    def __init__(self, pytester):
        self.pytester, self.path = pytester, pytester.path
        self.configure()
        self.write("test_agent.py", TEST)

    def configure(self, **ini):
        """Write ``pytest.ini``; ``None`` leaves a key out."""
        ini = {"droid_suite": "builtin", "droid_agent": "scripted", "droid_settle": 0} | ini
        lines = (f"{key} = {value}" for key, value in ini.items() if value is not None)
        self.write("pytest.ini", "\n".join(["[pytest]", *lines]))

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def run(self, *args, subprocess=False):
        """Run pytest; in a process of its own if asked, or if it has workers."""
        if subprocess or any(str(arg).startswith(("-n", "--tx")) for arg in args):
            return self.pytester.runpytest_subprocess(*args, timeout=300)
        return self.pytester.runpytest_inprocess(*args)

    @property
    def last_run(self):
        summaries = self.path.glob("**/run.json")
        return max(summaries, key=lambda path: path.stat().st_mtime_ns).parent

    def metrics(self, folder=None):
        """The lines of a run's ``metrics.jsonl``; by default the last run's."""
        path = self.path / (folder or self.last_run) / "metrics.jsonl"
        return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture
def project(pytester, monkeypatch, _imported):
    for name in list(os.environ):
        if name.startswith((*MODEL_VARIABLES, "GITHUB_STEP_", "PYTEST_XDIST_")):
            monkeypatch.delenv(name)
    return Project(pytester)


@pytest.fixture
def droidagent(capsys, monkeypatch):
    """Runs the command in this process, and gives its exit code and all that it printed."""
    monkeypatch.setattr("sys.path", list(sys.path))

    def run(*args):
        capsys.readouterr()
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def simulator():
    with Simulator() as server:
        yield server


@pytest.fixture
def phone(simulator):
    """The inside of the simulated phone, through which a test makes it misbehave."""
    return simulator.phones["sim-0"]


@pytest.fixture
def device(simulator):
    """The outside of the same phone, over its socket."""
    return Device(Link(Server("127.0.0.1", simulator.port), "sim-0"), Settling(patience=0))


@pytest.fixture(scope="session")
def captures():
    if not (folder := os.environ.get("DROIDAGENT_CAPTURES")):
        pytest.skip("DROIDAGENT_CAPTURES does not name the folder of real captures")
    return Path(folder)


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "fixtures"
