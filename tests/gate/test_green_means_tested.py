"""The ways in which a job was green or red for the wrong reason, through real runs."""

import json
import shlex

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.result import Result
from pytest_droidagent.core.settings import Settings
from pytest_droidagent.gate import saving
from pytest_droidagent.gate.rules import Rules
from pytest_droidagent.storage.results.baseline import read_baseline
from pytest_droidagent.storage.results.runs import of_run
from pytest_droidagent.storage.summary import RunSummary

RAISING = 'if self.letter == "r":\n            raise TypeError("a slip")\n        if self.letter in'


def report_of(team):
    return (team.project.last_run / "report.html").read_text()


def test_a_narrower_resume_leaves_the_run_unfinished(team, droidagent):
    team.gate("--droid-out=out", Beta="-")
    assert team.gate("--droid-resume=out", "-k", "Alpha").ret == 1
    code, output = droidagent("compare", "baseline.json", "out")
    assert (code, "leaves 1 episode unfinished, of Beta" in output) == (3, True)
    assert team.gate("--droid-resume=out").ret == 0


def test_a_red_job_is_not_headed_pass_and_a_new_exception_is_shown(team):
    team.usual_baseline()
    team.edit("test_agent.py", "if self.letter in", RAISING)
    team.project.write("test_plain.py", "def test_plain():\n    assert False")
    result = team.gate("--droid-exclude=Alpha", "--droid-tolerance=50", Beta="r")
    result.stdout.fnmatch_lines(
        [
            "INCONCLUSIVE: the gate found nothing wrong, but the run failed. Excluded: Alpha.",
            "  1 test failed: test_plain.py::test_plain.",
            "  Beta: TypeError: a slip",
        ]
    )
    assert "Excluded from this run: Alpha." in report_of(team)
    assert "new exception on Beta: TypeError: a slip" in report_of(team)


def test_a_new_tasks_shard_and_an_empty_one_pass_and_join(team, droidagent):
    team.usual_baseline()
    team.edit("my_tasks.py", "class Beta", "class Gamma")
    for shard in "123":
        assert team.gate(f"--droid-shard={shard}/3", f"--droid-out=out/{shard}").ret == 0
    code, output = droidagent("compare", "baseline.json", "out", "--json")
    verdict = json.loads(output)
    assert (code, verdict["rules"]["max_reruns"]) == (0, 20)
    assert verdict["headline"] == "PASS: no regression was found in 1 of 2 tasks. New: Gamma."
    assert team.run(*shlex.split(verdict["add"])[1:]).ret == 0
    assert team.stored == {"Alpha": "ppppp", "Beta": "fpffp", "Gamma": "ppppp"}


def test_a_thinned_task_is_warned_of_and_its_break_is_not_green(team):
    team.usual_baseline()
    saved = team.save("test_agent.py::test_agent[Alpha-0]")
    saved.stdout.fnmatch_lines(
        ["Warning: Alpha now has 1 trial, and had 5.", "Warning: Alpha has only 1 trial, *"]
    )
    assert team.gate(Alpha="f").ret == 1
    assert team.verdict["verdict"] == "inconclusive"


def test_a_replay_shows_the_crash_and_needs_no_reruns(team):
    team.usual_baseline()
    team.edit("test_agent.py", "if self.letter in", RAISING)
    result = team.gate("--droid-record=replay", "-k", "Alpha", Alpha="r")
    result.stdout.fnmatch_lines(["REGRESSION: Alpha got worse.", "  Alpha: TypeError: a slip"])
    assert len(team.project.metrics()) == 1


def test_a_checker_that_conftest_replaces_is_stale_and_idle_passes_are_flagged(team):
    team.usual_baseline()
    team.project.write("conftest.py", "import my_tasks\nmy_tasks.Beta.check = lambda *_: True")
    team.gate(Beta="f")
    assert [(task["task"], task["changed"]) for task in team.verdict["stale"]] == [
        ("Beta", ["checker"])
    ]
    assert "with no action" in report_of(team)


@pytest.fixture
def save(tmp_path):
    """Saves five equal trials of each task, which is given as the fields of its results."""
    usual = {"outcome": "success", "verdict": "passed", "ending": "done", "actions": 1, "score": 90}

    def save(**tasks):
        results = [
            Result(name, trial=trial, **(usual | fields))
            for name, fields in tasks.items()
            for trial in range(5)
        ]
        summary = RunSummary(Settings(suites=("mine",)), finished="2026-03-01")
        run = of_run(tmp_path, summary, results)
        return saving.save(tmp_path / "baseline.json", "it", run, Rules(max_reruns=20)).text

    return save


FAILED = {"outcome": "failure", "verdict": "failed", "score": 0}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"ending": "raised", "error": "KeyError: 'x'"}, "raised in every episode: KeyError: 'x'"),
        ({"ending": "steps", "actions": 0}, "never acted on the device, in 5 episodes"),
        ({"ending": "done", "actions": 0}, "never acted on the device"),
    ],
)
def test_a_broken_agent_is_not_saved_over_a_good_baseline(save, tmp_path, fields, cause):
    save(A={})
    before = (tmp_path / "baseline.json").read_bytes()
    with pytest.raises(UsageError, match=cause):
        save(A=FAILED | fields)
    assert (tmp_path / "baseline.json").read_bytes() == before


def test_a_save_shows_old_against_new(save):
    save(A={}, B={}, C={})
    assert save(A=FAILED, B={"score": 70}, C={}).splitlines()[1:] == [
        "Replaced 3 tasks: 15 of 15 trials passed before, 10 of 15 now.",
        "Warning: A got worse: passed 5 of 5 before, 0 of 5 now.",
        "Warning: B got worse: scored 90.0 before, 70.0 now.",
    ]


def test_two_models_do_not_merge_in_silence(save, tmp_path):
    large = {"models": ("large",)}
    small = {"models": ("small",)}
    save(A=large, B=large)
    assert read_baseline(tmp_path / "baseline.json").models() == ["large"]
    with pytest.raises(UsageError, match="calls to large, not small"):
        save(A=small)
    assert "The model changed: the baseline called large" in save(A=small, B=small)
    assert "Its trials called 2 models: large, small." in save(A=small, B=large)
