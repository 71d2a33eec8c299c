"""The workflow of docs/ci.md: its commands, on the simulated phone, and its syntax."""

import re
import shlex
import shutil
import string
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.model_server import ModelServer
from tests.support.quick import use_quick_tasks

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
(WORKFLOW,) = re.findall(r"(?s)```yaml\n(.*?)```", PAGE)
JOBS = yaml.safe_load(WORKFLOW)["jobs"]
SHARDS = 2
AGENT = """
import openai

class Agent:
    def step(self, goal, screen):
        if "settings" in screen.activity:
            return {"action_type": "status", "goal_status": "complete"}
        question = [{"role": "user", "content": goal}]
        reply = openai.OpenAI().chat.completions.create(model="small", messages=question)
        return {"action_type": "open_app", "app_name": reply.choices[0].message.content}
"""


def step_of(job, text):
    """Return the one step of a job that holds this text."""
    (step,) = [step for step in JOBS[job]["steps"] if text in str(step)]
    return step


def play_shards(project, event, *more):
    """Run the shard jobs, leave their artifacts in ``shards``, and return their exit codes."""
    play = step_of("shard", "--droid-shard")
    gate_mode, save_mode = re.findall(r"'(--droid-.*?)'", play["env"]["MODE"])
    mode = gate_mode if event == "pull_request" else save_mode
    uploaded = step_of("shard", "results-")["with"]["path"].split()
    shutil.rmtree("shards", ignore_errors=True)
    codes = []
    for shard in range(1, SHARDS + 1):
        script = string.Template(play["with"]["script"].replace("emulator-5554", "sim"))
        command = script.substitute(MODE=mode, SHARD=f"{shard}/{SHARDS}")
        codes.append(project.run(*shlex.split(command)[1:], *more).ret)
        artifact = Path(f"shards/results-{shard}")
        artifact.mkdir(parents=True)
        for path in uploaded:
            shutil.copy(path, artifact)
        if event == "workflow_dispatch":
            shutil.copytree("run", f"artifacts/run-{shard}/run")
        shutil.rmtree("run")
        Path("shard.json").unlink(missing_ok=True)
    return codes


def join_shards(droidagent, event):
    """Run the last job's command for this event, and return its exit code and output."""
    steps = [step for step in JOBS["verdict"]["steps"] if event in step.get("if", "")]
    (command,) = [step["run"] for step in steps if "run" in step]
    return droidagent(*shlex.split(command.partition("droidagent ")[2]))


def test_a_baseline_saved_in_shards_gates_in_shards(project, droidagent, monkeypatch):
    use_quick_tasks(project, 2, 2, droid_agent="my_agent:Agent")
    project.write("my_agent.py", AGENT)
    with ModelServer(lambda call: "Settings") as model:
        model.use(monkeypatch)
        assert play_shards(project, "workflow_dispatch", "--droid-record=record") == [0, 0]
        assert join_shards(droidagent, "workflow_dispatch")[0] == 0

        assert play_shards(project, "pull_request") == [0, 0]
        assert join_shards(droidagent, "pull_request")[0] == 0

        model.answer = lambda call: "Contacts"
        assert play_shards(project, "pull_request") == [1, 1]
        code, said = join_shards(droidagent, "pull_request")
        assert code == 1
        assert "REGRESSION" in said

    # A fork gets an empty key, and replays.
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("OPENAI_API_KEY", "")
    (replay,) = re.findall(r"PYTEST_ADDOPTS: .*'(--droid-.*?)'", PAGE)
    assert play_shards(project, "pull_request", replay) == [0, 0]
    assert join_shards(droidagent, "pull_request")[0] == 0

    # With main's run at hand, the unchanged agent needs neither a key nor an emulator.
    shutil.move("artifacts", step_of("recorded", "download-artifact")["with"]["path"])
    command = step_of("recorded", "--droid-since")["run"].replace("emulator-5554", "sim")
    project.run(*shlex.split(command)[1:]).assert_outcomes(skipped=2)
    code, said = droidagent("compare", "baseline.json", "run")
    assert (code, "2 untouched, 0 played" in said) == (0, True)

    shutil.rmtree("shards/results-2")
    assert join_shards(droidagent, "pull_request")[0] == 3
    assert join_shards(droidagent, "workflow_dispatch")[0] == 3


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_every_workflow(tmp_path):
    documented = tmp_path / "agent.yml"
    documented.write_text(WORKFLOW, encoding="utf-8")
    workflows = [documented, *ROOT.glob(".github/workflows/*.yml")]
    linted = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")
