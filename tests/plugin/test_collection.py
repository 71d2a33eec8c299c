import sys

import pytest

from pytest_droidagent.androidworld import loading

OWN_TASKS = """
from pytest_droidagent import Task

class Apple(Task):
    goal, apps, difficulty = "Do nothing.", ("pro expense",), "easy"
    def check(self, device): return True

class Banana(Apple):
    apps, tags, difficulty = (), "fruit", "hard"

class Cherry(Banana):
    tags = ()

class _Base(Apple):
    pass
"""


@pytest.fixture
def collect(project):
    project.write("my_tasks.py", OWN_TASKS)
    project.configure(droid_suite="my_tasks", droid_agent=None, droid_device="no-such-serial")

    def collect(*args):
        lines = project.run("--collect-only", "-q", *args).outlines
        return [line.partition("[")[2][:-1] for line in lines if "::" in line]

    return collect


@pytest.mark.parametrize(
    ("args", "ids"),
    [
        ((), "Apple-0 Banana-0 Cherry-0"),
        (("--droid-trials=2", "-k", "apple or cherry-1"), "Apple-0 Apple-1 Cherry-1"),
        (("-k", "expense and easy"), "Apple-0"),
        (("-k", "hard and not fruit"), "Cherry-0"),
        (("--droid-tasks=Cherry, Apple",), "Apple-0 Cherry-0"),
        (("--droid-exclude=Apple", "--droid-exclude=Cherry"), "Banana-0"),
        (("--droid-start-from=Banana",), "Banana-0 Cherry-0"),
        (
            ("--droid-suite=my_tasks", "--droid-suite=builtin", "-k", "fruit or WifiTurnOn"),
            "Banana-0 SystemWifiTurnOn-0",
        ),
    ],
)
def test_selection_needs_no_device_and_no_agent(project, collect, args, ids):
    assert collect(*args) == ids.split()
    assert not (project.path / "droid-runs").exists()


def test_the_marker_narrows_a_test_and_sets_its_budget(project, collect):
    project.write(
        "test_agent.py",
        """
        import pytest
        pytestmark = pytest.mark.droid(exclude=["Apple", "Cherry"], max_steps=9)

        @pytest.mark.droid("Banana", "Cherry", max_steps=3)
        def test_one(android_task):
            assert (android_task.name, android_task.max_steps) == ("Banana", 3)

        def test_two(android_task):
            assert android_task.max_steps == 9
        """,
    )
    project.run("--droid-device=sim", "--strict-markers").assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (
            ["--droid-tasks=SystemWifiTurnon"],
            "--droid-tasks: no task*Did you mean SystemWifiTurnOn*",
        ),
        (["--droid-exclude=Nope"], "--droid-exclude: no task 'Nope' in builtin*"),
        (["--droid-start-from=Nope"], "--droid-start-from: no task 'Nope'*"),
        (["--droid-suite=bultin"], "cannot import 'bultin'*Did you mean builtin?*"),
        (["--droid-suite=bultin", "-k", "Wifi"], "cannot import 'bultin'*"),
        (["--droid-suite=json"], "the module json holds no task*"),
        (["--droid-suite=builtin,pytest_droidagent.tasks.builtin"], "the task * is in both*"),
        (["--droid-trials=0"], "--droid-trials: expected a whole number from 1, got '0'"),
        (["-o", "droid_seed=x"], "droid_seed: expected a whole number, got 'x'"),
        (["--droid-score=gaol=1"], "--droid-score: unknown score setting*Did you mean goal*"),
        (["-o", "droid_agent="], "no agent*scripted*idle*module:factory*"),
        (["-o", "droid_agent=", "-n2"], "no agent*scripted*idle*module:factory*"),
        (["--droid-agent=scriptd"], "unknown agent*Did you mean scripted*"),
        (["--droid-agent=json:load_"], "json has no 'load_'*"),
        (["--droid-agent=absent:make"], "cannot import 'absent': there is no such module*"),
    ],
)
def test_a_usage_error_comes_before_anything_starts(project, args, message):
    result = project.run(*args)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {message}"])
    assert not (project.path / "droid-runs").exists()


def test_a_bad_marker_is_a_usage_error(project):
    project.write(
        "test_agent.py",
        "import pytest\n@pytest.mark.droid(steps=3)\ndef test_it(android_task): pass",
    )
    project.run().stderr.fnmatch_lines(["ERROR: the droid marker of *test_it: *'steps'*"])


@pytest.mark.parametrize("state", ["missing", "broken"])
def test_android_worlds_absence_leaves_the_rest_working(project, state):
    if state == "broken":
        project.write("android_world/__init__.py", "import pkg_resources_gone")
    else:
        project.write("conftest.py", "import sys; sys.modules['android_world'] = None")
    project.write("test_other.py", "def test_other(): pass")
    project.configure(droid_suite="android_world")
    result = project.run(subprocess=loading.installed())
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    cause = "is not installed" if state == "missing" else "*cannot be imported*pkg_resources_gone"
    result.stderr.fnmatch_lines([f"ERROR: android_world {cause}*github.com*--droid-suite builtin*"])
    project.run("-k", "other", subprocess=loading.installed()).assert_outcomes(1, deselected=1)
    project.run("--help").stdout.fnmatch_lines(["*--droid-suite*"])


def test_a_project_that_uses_none_of_it_is_left_alone(pytester):
    pytester.makepyfile(
        """
        import sys
        import pytest

        @pytest.fixture
        def emulator(): return "their own"

        @pytest.fixture
        def android_task(): return "their own"

        def test_it(emulator, android_task):
            assert emulator == android_task == "their own"
            heavy = {"adbutils", "PIL", "openai", "pydantic", "lxml", "numpy", "scipy", "yaml",
                     "jinja2", "rich", "android_world", "pytest_droidagent.plugin.starting"}
            assert not heavy & set(sys.modules)
        """
    )
    result = pytester.run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider")
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*droidagent:*")
    assert not (pytester.path / "droid-runs").exists()


def test_options_can_be_set_in_toml(project):
    (project.path / "pytest.ini").unlink()
    project.write(
        "pytest.toml", '[pytest]\ndroid_suite = ["builtin"]\ndroid_trials = 2\ndroid_seed = 0'
    )
    result = project.run("--collect-only", "-k", "WifiTurnOn")
    result.stdout.fnmatch_lines(["droidagent: suite builtin*seed 0, trials 2*", "*WifiTurnOn-1*"])
