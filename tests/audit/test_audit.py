"""``droidagent audit``, and the flag on tasks that pass with no action."""

import json
import re
import sys

import pytest

from pytest_droidagent.runner.idle_passes import NOTE

HEAD = """
from pytest_droidagent import Task

def get(device, key):
    return device.shell(f"settings get global {key}").strip()

class _Flip(Task):
    goal = "Turn Bluetooth off."

    def setup(self, device):
        device.shell("svc bluetooth enable")

    def check(self, device):
        return get(device, "bluetooth_on") == "0"

    def solution(self):
        pull = {"action_type": "swipe", "direction": "down"}
        return [pull, {"action_type": "click", "target": {"text": "Bluetooth"}}]
"""
ALWAYS = "class Always(Task):\n    goal = 'Rest.'\n    def check(self, device): return True"


@pytest.fixture
def audit(project, droidagent):
    def run(*classes, arguments=()):
        project.write("my_tasks.py", "\n".join([HEAD, *classes]))
        sys.modules.pop("my_tasks", None)
        return droidagent("audit", "--settle=0", "--suite", "my_tasks", *arguments)

    return run


def findings(said):
    return re.findall(r"^(\w+), ([\w-]+): ", said, re.MULTILINE)


def test_sound_tasks_exit_0(audit):
    unsolved = "class Unsolved(_Flip):\n    def solution(self): return None"
    code, said = audit("class Sound(_Flip): pass", unsolved, arguments=["--trials=2"])
    assert code == 0
    assert [line.split() for line in said.splitlines()[:3]] == [
        ["task", "set-up", "idle", "solution", "tear-down"],
        ["Sound", "ok", "ok", "ok", "ok"],
        ["Unsolved", "ok", "ok", "-", "ok"],
    ]
    assert "2 audited on the simulated phone, 0 with findings, 1 with no known solution" in said


@pytest.mark.parametrize(
    ("body", "rules", "cause"),
    [
        ("def check(self, d): return True", ["set-up", "idle"], "does nothing passes"),
        ("def check(self, d): return max(0.3, super().check(d))", ["set-up"], "gives 0.3"),
        ("def check(self, d): return False", ["solution"], "the check gives 0"),
        ("def check(self, d): return 1 / 0", ["set-up"], "ZeroDivisionError"),
        ("max_steps = 2", ["solution"], "ran out of steps"),
        ("def solution(self): return super().solution()[1:]", ["solution"], "is not on"),
        ("def setup(self, d): pass", ["tear-down"], "when it is set up again"),
        ("def teardown(self, d): raise OSError('stuck')", ["tear-down"], "stuck"),
        ("def setup(self, d): d.shell('nonesuch', check=True)", ["set-up"], "exited 127"),
        ("check = Task.check", ["idle"], "neither a check nor a state file"),
    ],
)
def test_each_fault_is_found(audit, body, rules, cause):
    code, said = audit(f"class Faulty(_Flip):\n    {body}")
    assert (code, findings(said)) == (1, [("Faulty", rule) for rule in rules])
    assert cause in said


def test_the_task_that_spoils_a_later_one_is_named(audit):
    leaks = "class A(_Flip):\n    def teardown(self, d): d.shell('settings put global paid 1')"
    trusts = (
        "class C(_Flip):\n    def check(self, d): return get(d, 'paid') == '1' or super().check(d)"
    )
    code, said = audit(leaks, "class B(_Flip): pass", trusts)
    assert (code, findings(said)) == (1, [("A", "tear-down")])
    assert re.search(r"C was sound before .* It left .*paid=1", said)


def test_a_task_with_no_check_is_judged_by_its_state_file(audit, project):
    project.write("states/my_tasks/Seen.yaml", STATES)
    code, said = audit("class Seen(_Flip):\n    check = Task.check")
    assert (code, said.splitlines()[1].split()) == (0, ["Seen", "-", "ok", "ok", "ok"])


STATES = """
states:
  - name: the panel is open
    checks:
      - present: {text: Bluetooth}
"""


def test_a_failing_device_is_no_finding_and_no_pass(audit):
    drops = """
from pytest_droidagent.core.errors import DeviceError

class Drops(_Flip):
    def check(self, device): raise DeviceError("the connection was lost")
"""
    code, said = audit(drops, "class Sound(_Flip): pass")
    assert (code, findings(said)) == (3, [])
    assert "error: the connection was lost" in said
    assert "1 audited on the simulated phone, 0 with findings, 1 cut short by the device" in said


def test_nothing_to_audit_is_no_pass(audit):
    code, said = audit("class Elsewhere(_Flip):\n    apps = ['chrome']")
    assert code == 3
    assert "skipped: the simulated phone does not have the app chrome" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--trials=0"], "a whole number from 1"),
        (["--tasks=Alwys"], "Did you mean Always?"),
        (["--suite=buitin"], "Did you mean builtin?"),
        (["--save=."], "is a folder"),
    ],
)
def test_bad_input_exits_2(audit, arguments, message):
    code, said = audit(ALWAYS, arguments=arguments)
    assert (code, message in said) == (2, True)


def test_a_run_flags_what_the_audit_found(audit, project, fixtures):
    audit(ALWAYS, "class Sound(_Flip): pass", arguments=["--save=audit.json"])
    sample = fixtures / "formats" / "audit-1.json"
    assert json.loads((project.path / "audit.json").read_bytes()) == json.loads(sample.read_bytes())
    project.write("home.py", "class Agent:\n    def step(*_): return {'action_type': 'status'}")
    arguments = "--droid-suite=my_tasks", "--droid-agent=home:Agent", "--droid-seed=1"
    result = project.run(*arguments, f"--droid-audit={sample}")
    result.stdout.fnmatch_lines(["Known to pass with no action *: Always"])
    assert [line["notes"] for line in project.metrics()] == [[NOTE], []]


def test_a_pass_of_the_idle_agent_is_flagged(project):
    project.write("my_tasks.py", HEAD + ALWAYS)
    project.run("--droid-suite=my_tasks", "--droid-agent=idle")
    assert project.metrics()[0]["notes"] == [NOTE]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", "not a droidagent audit file"),
        ('{"format": "droidagent-audit", "version": 1}', "seed"),
    ],
)
def test_a_bad_audit_file_is_a_usage_error(project, text, message):
    project.write("audit.json", text)
    result = project.run("--droid-audit=audit.json")
    assert (result.ret, message in result.stderr.str()) == (4, True)


def test_the_example_in_the_docs(project, droidagent, fixtures):
    page = (fixtures.parent / "docs/tasks.md").read_text(encoding="utf-8").partition("## Audit")[2]
    source, session = re.search(r"```python\n(.*?)```.*?```console\n(.*?)```", page, re.S).groups()
    command, _, output = session.partition("\n")
    project.write("dim_tasks.py", source)
    assert droidagent(*command.split()[2:]) == (1, output)


def test_it_takes_the_suite_and_the_hook_from_the_project(project, droidagent):
    needs_login = """
class NeedsLogin(_Flip):
    def setup(self, device):
        assert get(device, "logged_in") == "1"
        super().setup(device)
"""
    project.write("own_tasks.py", HEAD + needs_login)
    project.configure(droid_suite="own_tasks", droid_trials=2)
    project.write(
        "conftest.py",
        """
        def pytest_droid_prepare_device(device):
            device.shell("settings put global logged_in 1")
        """,
    )
    code, said = droidagent("audit", "--save=audit.json")
    assert (code, said.splitlines()[1].split()) == (0, ["NeedsLogin", "ok", "ok", "ok", "ok"])
    assert json.loads((project.path / "audit.json").read_bytes())["trials"] == 2

    both = "--suite=own_tasks,builtin", "--tasks=NeedsLogin,SystemWifiTurnOn", "--trials=1"
    code, said = droidagent("audit", *both)
    assert (code, "2 audited" in said) == (0, True)


def test_a_project_that_pytest_cannot_load_is_bad_input(project, droidagent):
    project.write("conftest.py", "import absent_module")
    code, said = droidagent("audit")
    assert (code, "absent_module" in said) == (2, True)
