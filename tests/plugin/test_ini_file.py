"""pytest can take an option's path for a test's, and then misses the project's ini file."""

import pytest

from tests.support.quick import use_quick_tasks

TYPED = ("--droid-suite=quick", "--droid-agent=scripted", "--droid-settle=0")
NOT_READ = "*pytest did not read *pytest.ini, so {} did not apply. *--droid-baseline=PATH."


@pytest.fixture
def outside(tmp_path):
    """An empty folder that exists outside the project."""
    return str(tmp_path)


@pytest.mark.parametrize(
    ("ini", "lost", "workers"),
    [
        ({"droid_min_score": 95}, "droid_min_score", []),
        ({"droid_baseline": "baseline.json"}, "droid_baseline", ["-n1"]),
        ({"addopts": "-ra --droid-min-success=0.9"}, "droid_min_success", []),
    ],
)
def test_a_run_that_would_lose_its_gate_is_refused(project, outside, ini, lost, workers):
    use_quick_tasks(project, 3, **ini)
    result = project.run(*TYPED, *workers, "--droid-out", outside)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([NOT_READ.format(lost)])


def test_other_lost_options_are_named(project, outside):
    use_quick_tasks(project, 3, droid_seed=7)
    result = project.run("-q", *TYPED, "--droid-out", outside)
    assert result.ret == 0
    result.stdout.fnmatch_lines([NOT_READ.format("droid_seed")])


def test_a_missing_agent_is_explained(project, outside):
    result = project.run("--droid-suite=builtin", "--droid-settle=0", "--droid-out", outside)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines([NOT_READ.format("droid_agent")])


def test_the_advice_brings_the_floor_back(project, outside):
    use_quick_tasks(project, 3, droid_min_score=95)
    result = project.run(f"--droid-out={outside}")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["REGRESSION*"])


def test_another_ini_file_may_be_chosen_on_purpose(project):
    use_quick_tasks(project, 3, droid_min_score=95)
    project.write("other.ini", "[pytest]")
    result = project.run("-c", "other.ini", *TYPED)
    assert result.ret == 0
    result.stdout.no_fnmatch_line("*did not read*")
