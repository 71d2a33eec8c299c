"""A job that was to judge an agent is green only if the agent was tested."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

from pytest_droidagent.runner.idle_passes import NOTE
from tests.support.quick import use_quick_tasks

SKIPPED_MODULE = "import pytest\npytest.importorskip('absent')\ndef test_a(android_task): pass"
NO_AGENT = "No agent was tested: *"


@pytest.fixture
def no_task_runs(project):
    """A project whose agent's test is skipped as a whole, beside a unit test that passes."""
    (project.path / "test_agent.py").unlink()
    project.write("tests/test_agent.py", SKIPPED_MODULE)
    project.write("tests/unit/test_unit.py", "def test_unit(): pass")
    return project


@pytest.mark.parametrize(
    "arguments",
    [
        ["--droid-baseline=absent.json"],
        ["--droid-baseline=absent.json", "-n1"],
        ["--droid-baseline=absent.json", "-k", "unit"],
        ["--droid-min-score=0"],
        ["--droid-min-success=0.5", "tests/unit"],
        ["--droid-save-baseline=new.json"],
    ],
    ids=" ".join,
)
def test_a_run_in_which_no_task_is_played_is_inconclusive(no_task_runs, arguments):
    result = no_task_runs.run(*arguments, "--junitxml=junit.xml")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["INCONCLUSIVE*", "*No test that plays a task*"])
    assert ElementTree.parse(no_task_runs.path / "junit.xml").find(".//failure") is not None


@pytest.mark.parametrize("ini", [{"droid_baseline": "b.json"}, {"addopts": "--droid-min-score=9"}])
def test_the_ini_files_gate_spares_only_a_choice_of_other_tests(no_task_runs, ini):
    no_task_runs.configure(**ini)
    for others in (["tests/unit"], ["-k", "unit"], ["tests/unit/test_unit.py::test_unit"]):
        result = no_task_runs.run(*others)
        assert result.ret == 0
        result.stdout.fnmatch_lines([NO_AGENT])
    for everything in ([], ["."], ["tests"]):
        assert no_task_runs.run(*everything).ret == pytest.ExitCode.TESTS_FAILED
    (no_task_runs.path / "tests/test_agent.py").rename(no_task_runs.path / "tests/agent.py")
    assert no_task_runs.run("tests").ret == pytest.ExitCode.TESTS_FAILED
    assert no_task_runs.run("--collect-only").ret == 0


def test_a_test_of_the_device_alone_is_no_test_of_the_agent(project):
    project.write("test_agent.py", "def test_device(emulator): assert emulator.serial")
    project.run("--droid-min-score=1").stdout.fnmatch_lines(["INCONCLUSIVE*"])


WAIVERS = {
    "xfail": ("    assert episode.success", "    episode.success or pytest.xfail('known')"),
    "skip": ("    assert episode.success", "    episode.success or pytest.skip('flaky')"),
    "mark": ("    assert episode.success", "    {True: 1}[episode.success]"),
}


@pytest.mark.parametrize("waiver", WAIVERS)
def test_a_finished_episode_counts_whatever_the_test_does_next(team, waiver):
    team.usual_baseline()
    team.edit("test_agent.py", *WAIVERS[waiver])
    if waiver == "mark":
        team.edit("test_agent.py", "def test_agent", "@pytest.mark.xfail\ndef test_agent")
    result = team.gate(Alpha="f")
    assert (result.ret, team.verdict["verdict"]) == (1, "regression")
    assert result.parseoutcomes()["failed"] == 1
    assert team.gate(Beta="f").ret == 0


@pytest.mark.parametrize("workers", [(), ("-n1",)])
def test_a_shard_with_no_task_passes_and_joins(team, droidagent, workers):
    codes = [team.gate(f"--droid-shard={k}/3", f"--droid-out=out/{k}").ret for k in "12"]
    codes.append(team.gate("--droid-shard=3/3", "--droid-out=out/3", *workers).ret)
    assert codes == [0, 0, 0]
    code, output = droidagent("compare", "baseline.json", "out")
    assert (code, "2 tasks" in output) == (0, True)


def test_a_narrower_resume_does_not_finish_the_run(team, droidagent):
    with pytest.raises(KeyboardInterrupt):
        team.gate("--droid-out=out", Beta="!")
    assert team.gate("--droid-resume=out", "-k", "Alpha").ret == 1
    assert droidagent("compare", "baseline.json", "out")[0] == 3
    assert team.gate("--droid-resume=out").ret == 0


def test_results_of_other_code_are_not_judged(team):
    team.gate("--droid-out=out", Beta="e")
    team.edit("test_agent.py", "self.letter = letter", "self.letter = 'f'")
    refused = team.gate("--droid-resume=out")
    assert refused.ret == pytest.ExitCode.USAGE_ERROR
    refused.stderr.fnmatch_lines(["*the source of the project or its agent has changed*"])
    for _ in range(2):
        named = team.run("--droid-resume=out")
        named.stdout.fnmatch_lines(["Some results are from before a change: the source *"])


def test_a_resume_names_another_commit(project):
    def commit():
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *author, "commit", "-qm", "Change", "--allow-empty"], check=True)

    use_quick_tasks(project, 5)
    subprocess.run(["git", "init", "-q"], check=True)
    commit()
    project.run("--droid-out=out")
    project.run("--droid-resume=out").stdout.no_fnmatch_line("*before a change*")
    commit()
    project.run("--droid-resume=out").stdout.fnmatch_lines(["*a change: the commit was *"])


def test_excluded_tasks_are_on_record(team):
    assert team.gate("--droid-exclude=Beta").ret == 0
    assert json.loads((team.project.last_run / "run.json").read_bytes())["excluded"] == ["Beta"]


def test_a_task_of_ones_own_that_passes_with_no_action_is_flagged(project):
    free = "class Free(_Quick):\n    check = lambda *_: True\n    solution = lambda _: []"
    use_quick_tasks(project, 5, more=free)
    result = project.run()
    result.stdout.fnmatch_lines(["Known to pass with no action*: Free"])
    assert [line["notes"] for line in project.metrics()] == [[NOTE], []]
    (page,) = project.last_run.glob("report/Free-*.html")
    assert NOTE in page.read_text("utf-8")


@pytest.mark.parametrize("workers", [(), ("-n1",)])
def test_a_key_is_masked_in_warnings(project, monkeypatch, workers):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-in-a-warning-0123456789")
    use_quick_tasks(project, 5)
    project.write(
        "test_agent.py",
        """
        import os, warnings

        KEY = os.environ["OPENAI_API_KEY"]
        warnings.warn(f"collected with {KEY}")

        def test_agent(android_task):
            warnings.warn(f"played with {KEY}")
        """,
    )
    result = project.run(*workers)
    result.stdout.fnmatch_lines(["*collected with [*][*][*]", "*played with [*][*][*]"])
    result.stdout.no_fnmatch_line("*sk-in-a-warning*")


def test_a_missing_key_is_one_error_and_ends_the_run(team):
    team.usual_baseline()
    team.edit("test_agent.py", "    return Agent(letter)", "    __import__('openai').OpenAI()")
    result = team.gate()
    assert (result.ret, result.parseoutcomes()["errors"]) == (1, 1)
    assert (team.verdict["verdict"], len(team.project.metrics())) == ("inconclusive", 1)
    result.stdout.fnmatch_lines(["*OPENAI_API_KEY*"])


def test_a_command_that_fails_after_a_failed_episode_buys_no_repeat(team):
    check = "    assert episode.success or emulator.shell('cat /sdcard/absent', check=True)"
    team.edit("test_agent.py", "    assert episode.success", check)
    team.run("-k", "Alpha", Alpha="f").assert_outcomes(failed=1)
    assert [(line["outcome"], line["verdict"]) for line in team.project.metrics()] == [
        ("failure", "failed")
    ]


def test_a_regression_shows_in_junit_when_the_last_trial_is_skipped(team):
    result = team.gate("--droid-trials=5", "-k", "Alpha", "--junitxml=junit.xml", Alpha="ffff-")
    assert (result.ret, team.verdict["verdict"]) == (1, "regression")
    assert ElementTree.parse(team.project.path / "junit.xml").find(".//failure") is not None


def test_an_instance_is_not_judged_twice(team):
    twice = "--keep-duplicates", "test_agent.py", "test_agent.py"
    team.gate(*twice).stderr.fnmatch_lines(["*is selected twice*"])
