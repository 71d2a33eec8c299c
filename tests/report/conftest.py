"""Two real runs that the report's tests share: a good one, and one with a planted bug."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from pytest_droidagent.core.episode import DeviceInfo
from pytest_droidagent.core.result import Result
from pytest_droidagent.core.settings import Settings
from pytest_droidagent.storage.run import RunFolder
from pytest_droidagent.storage.summary import RunSummary
from tests.support.model_server import KEY, ModelServer

MARKUP = '=1+1"></script><img src=x onerror="window.pwned=1">'


def _model(call):
    """Answers the agent, which calls it ``planner``, and the verifier."""
    if call.body["model"] == "planner":
        return f"I take the last row. {MARKUP}" if "Prefer" in call.text else "I take the best row."
    if call.images:
        return f"A row. {MARKUP}"
    wrong = "Airplane mode" in call.text or '"step": 3' in call.text.rpartition("step_to_review")[2]
    return {"verdict": "reject" if wrong else "accept", "reason": f"Because {MARKUP}"}


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def runs(tmp_path_factory, fixtures):
    """``moved`` is the gated run as a CI artifact: far from its project and its baseline."""
    home = tmp_path_factory.mktemp("runs")
    project = shutil.copytree(fixtures / "report" / "project", home / "project")
    outside = ("PYTEST_", "GITHUB_STEP_", "OPENAI_", "AZURE_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(outside)}

    def run(code, *args, **env):
        command = [sys.executable, "-m", "pytest", "--droid-trials=1", *args]
        done = subprocess.run(command, cwd=project, env=clean | env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr

    with ModelServer(_model) as server:
        env = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY, "ASKING": "1"}
        run(0, "--droid-out=runs/good", "--droid-save-baseline=baseline.json", **env)
        gate = "--droid-baseline=baseline.json", "--droid-gate=strict", "--droid-verify=failed"
        run(1, "--droid-out=runs/planted", *gate, PLANTED="1", **env)
    good, planted = project / "runs" / "good", project / "runs" / "planted"
    moved = shutil.copytree(planted, home / "an artifact #1")
    return SimpleNamespace(good=good, planted=planted, moved=moved, project=project)


@pytest.fixture
def make_run(tmp_path):
    """A run of results alone. Each task has a letter a trial: success, failure or error."""

    def make(name, tasks, day=1, summary=None, kind="emulator", **facts):
        folder = RunFolder.create(tmp_path / name, tmp_path)
        started = f"2026-03-{day:02}T12:00:00+00:00"
        planned = sum(map(len, tasks.values()))
        keys = {"started": started, "finished": started, "planned": planned} | (summary or {})
        folder.write_summary(RunSummary(Settings(suites=("builtin",)), **keys))
        for task, letters in tasks.items():
            for trial, letter in enumerate(letters):
                outcome, verdict, ending, score = {
                    "s": ("success", "passed", "done", 90),
                    "f": ("failure", "failed", "steps", 5),
                    "e": ("error", "broken", "error", None),
                }[letter]
                result = Result(task, trial=trial, outcome=outcome, verdict=verdict, ending=ending)
                result.score, result.device = score, DeviceInfo(kind)
                result.variant, result.task = task.rpartition("/")[::2]
                vars(result).update(facts)
                folder.append(result)
        return folder.path

    return make
