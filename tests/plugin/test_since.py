"""``--droid-since``, as a pull request meets it."""

import json
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from pytest_droidagent.plugin import since
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.usefixtures("inner_run_in_process")
SAMPLES = Path(__file__).parents[2] / "benchmarks/since"
reply_to = runpy.run_path(str(SAMPLES / "route_model.py"))["reply_to"]
SAVE = ("--droid-save-baseline=baseline.json", "--droid-out=runs/main")
SINCE = ("--droid-baseline=baseline.json", "--droid-since=runs/main")
#: These stop a run at its first live call.
ONE_CALL = ("--droid-max-cost=1e-9", "--droid-price=router=1/1")
PROGRAM = f"cmd:{shlex.quote(sys.executable)} -S route_program.py {{goal}}"
#: For each kind of agent, the file and the edit that make it scroll the wrong way.
SCROLLING_BUGS = {
    "route_agent:Agent": ("route_agent.py", '"direction": rest', '"direction": "up"'),
    PROGRAM: ("route_program.py", '"2000", "540", "900"', '"900", "540", "2000"'),
}


@pytest.fixture
def server(project, monkeypatch):
    for path in SAMPLES.glob("route_*.py"):
        shutil.copy(path, project.path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # an edit may keep a file's size and time
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    project.configure(droid_suite="route_tasks", droid_agent="route_agent:Agent")
    with ModelServer(lambda call: reply_to(call.body)) as server:
        yield server.use(monkeypatch)


@pytest.fixture
def inner_run_in_process(project, monkeypatch):
    """Saves the seconds that a new Python takes. The run with workers still starts one."""

    def run(command, env, **ignored):
        with monkeypatch.context() as inner:
            inner.setenv(since._FOLDER, env[since._FOLDER])
            code = project.pytester.inline_run(*command[3:]).ret
        return subprocess.CompletedProcess(command, code, "", "")

    monkeypatch.setattr(since, "subprocess", SimpleNamespace(run=run, DEVNULL=None))


def edit(project, name, old, new):
    text = (project.path / name).read_text()
    assert old in text
    (project.path / name).write_text(text.replace(old, new))


def summary(project):
    return json.loads((project.last_run / "run.json").read_text())


def touched(project):
    return {task["task"]: task["reason"] for task in summary(project)["since"]["touched"]}


@pytest.mark.parametrize("agent", SCROLLING_BUGS, ids=["steps", "command"])
def test_a_refactor_a_scrolling_bug_and_a_new_prompt(project, server, monkeypatch, agent):
    project.configure(droid_suite="route_tasks", droid_agent=agent, droid_gate="strict")
    tasks = "--droid-tasks=Far,Searched"
    project.run(*SAVE, tasks, "--droid-trials=1").assert_outcomes(passed=2)

    edit(project, "route_agent.py", "message", "question")
    edit(project, "route_agent.py", '"questions"', '"messages"')
    edit(project, "route_agent.py", '["question"]', '["message"]')
    with monkeypatch.context() as bare:
        bare.delenv("OPENAI_API_KEY")
        bare.delenv("OPENAI_BASE_URL")
        bare.delattr("pytest_droidagent.runner.sources.open_device")
        result = project.run(*SINCE, tasks, "--junitxml=junit.xml", "--droid-min-success=1")
    result.assert_outcomes(skipped=2)
    assert (result.ret, len(server.calls), project.metrics()) == (0, 9, [])
    result.stdout.fnmatch_lines(
        [
            "PASS: the change touches no task. 2 untouched, 0 played.",
            "*a changed app, a model that changed behind its name, or*no recorded episode reaches.",
        ]
    )
    skips = ElementTree.parse(project.path / "junit.xml").iter("skipped")
    reason = f"untouched: 1 trial went as recorded in {Path('runs/main')}"
    assert [skip.get("message") for skip in skips] == [reason] * 2

    edit(project, *SCROLLING_BUGS[agent])
    result = project.run(*SINCE, tasks)
    result.assert_outcomes(failed=1, skipped=1)
    result.stdout.fnmatch_lines(["REGRESSION: Far *got worse. 1 untouched, 1 played."])
    assert touched(project) == {"Far": "the agent left the recording"}

    edit(project, "route_agent.py", "9:00", "8:30")
    result = project.run(*SINCE, tasks, *ONE_CALL)
    result.stdout.fnmatch_lines(["droidagent: 0 untouched, 2 to play", "*+body*begin at 8:30."])


def test_shards_workers_and_a_grown_baseline(project, server, droidagent):
    tasks = ("-k", "Near-0 or Far-0", "--droid-gate=strict")
    project.run(*SAVE, "--droid-tasks=Near,Far", "--droid-trials=1").assert_outcomes(passed=2)
    extend = ("--droid-extend-baseline=baseline.json", "--droid-out=runs/later", "--droid-trials=1")
    project.run(*extend, *tasks).assert_outcomes(passed=2)
    edit(project, *SCROLLING_BUGS["route_agent:Agent"])
    later = ("--droid-baseline=baseline.json", "--droid-since=runs/later", "--droid-rotate=abc")
    project.run(*later, *tasks, "--droid-shard=1/2", "--droid-out=shards/1")
    project.run(*later, *tasks, "--droid-shard=2/2", "--droid-out=shards/2", "-n1")

    code, text = droidagent("compare", "baseline.json", "shards", "--require-all", "--json")
    verdict = json.loads(text)
    assert (code, [task["task"] for task in verdict["regressed"]]) == (1, ["Far"])
    assert [(task["task"], task["tried"]) for task in verdict["since"]["untouched"]] == [
        ("Near", 2)
    ]
    assert verdict["since"]["touched"][0]["trials"] == [0, 1]


def test_on_a_recorded_phone_a_new_prompt_goes_live_or_is_unknown(project, server, monkeypatch):
    project.run("--droid-tasks=Near", "--droid-out=main").assert_outcomes(passed=1)
    recorded = "--droid-device=recorded:main"
    edit(project, "route_agent.py", "len(history) > 2 and history[-1] == history[-2]", "history")
    project.run(recorded).assert_outcomes(passed=1)
    assert len(server.calls) == 3 + 2  # the first prompt has not changed

    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    result = project.run(recorded)
    result.stdout.fnmatch_lines(["*+body.messages*: You are repeating yourself."])
    assert [(line["outcome"], line["parted_at"]) for line in project.metrics()] == [("unknown", 2)]


def test_an_instance_that_was_never_recorded_is_played(project, server):
    project.run(*SAVE, "--droid-tasks=Near", "--droid-trials=1")
    project.run(
        *SINCE, "--droid-tasks=Near", "--droid-gate=strict", "--droid-instance=9", *ONE_CALL
    )
    assert touched(project) == {"Near": "the recording lacks a trial"}


def test_a_recording_of_no_use_means_a_full_run(project, server):
    project.configure(
        droid_suite="route_tasks", droid_agent="route_agent:Agent", droid_gate="strict"
    )
    near = ("--droid-tasks=Near", "--droid-trials=1")
    project.run(*SAVE, *near)
    project.run(*near, "--droid-agent=idle", "--droid-out=idle")
    causes = {
        "--droid-since=nowhere": "it does not exist",
        "--droid-since=idle": "not the baseline's run: it was made with agent idle, not route_*",
        "--droid-timeout=99": "the settings have changed: timeout was null and is now 99.0",
    }
    for argument, cause in causes.items():
        result = project.run(*SINCE, *near, argument)
        result.assert_outcomes(passed=1)
        result.stdout.fnmatch_lines(["PASS: * 0 untouched, 1 played.", f"*Every task*{cause}"])

    for arguments, message in [(SINCE[1:], "has no effect without"), (SAVE + SINCE[1:], "drop")]:
        result = project.run(*arguments)
        assert (result.ret, message in result.stderr.str()) == (pytest.ExitCode.USAGE_ERROR, True)


def test_no_mutant_is_untouched_by_mistake(project, server):
    """A sample. ``benchmarks/since/mutants.py`` tries 200."""
    measure = runpy.run_path(str(SAMPLES / "mutants.py"))["measure"]
    counts = measure(project.path, 3, project.run)
    assert (counts["touched"] + counts["untouched"], counts["untouched by mistake"]) == (12, 0)
    assert 0 < counts["touched"] < 12


def test_an_edit_of_one_task_touches_it_alone_also_after_a_resume(project, server):
    ini = {"droid_gate": "strict", "droid_trials": 1, "droid_tasks": "Near,Farthest"}
    project.configure(droid_suite="route_tasks", droid_agent="route_agent:Agent", **ini)
    project.run(*SAVE)
    edit(project, "route_tasks.py", '"Apps", "Battery", "Storage"', '"Apps", "Battery", "Display"')
    result = project.run(*SINCE, *ONE_CALL)
    assert (result.ret, touched(project)) == (1, {"Near": "the task has changed"})

    result = project.run(*SINCE, f"--droid-resume={project.last_run}")
    result.assert_outcomes(passed=1, skipped=1)
    assert (result.ret, touched(project)) == (0, {"Near": "the task has changed"})
