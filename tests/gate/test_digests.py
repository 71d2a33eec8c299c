import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pytest_droidagent
from pytest_droidagent.gate import digests
from pytest_droidagent.tasks import builtin

SOURCE = """
from pytest_droidagent import Task
LIMIT, UNUSED = 3, 4
OTHER = 5
def read(device):
    return device.shell("get")
class Base(Task):
    def check(self, device):
        return self.matches(read(device))
    def matches(self, text):
        return text == self.wanted and len(text) < LIMIT
class Mine(Base):
    goal = "Do it."
    wanted = "1"
    def solution(self):
        return [OTHER]
"""
#: As commit 18fdb08 computed them, and so as its baselines hold them.
RELEASED = {
    "ContactsAddContact": "0dbae7a13aa9",
    "ContactsDeleteContact": "17c250680674",
    "ContactsEditContact": "ad5aec0dc968",
    "ContactsNewContactDraft": "c6cb210352c2",
    "ExpenseAddMultiple": "87fd296e49c6",
    "ExpenseAddSingle": "87fd296e49c6",
    "ExpenseDeleteDuplicates": "c060536a17b5",
    "ExpenseDeleteMultiple": "c060536a17b5",
    "ExpenseDeleteSingle": "c060536a17b5",
    "FilesCreateFolder": "c082670044aa",
    "FilesDeleteFile": "c082670044aa",
    "FilesMoveFile": "c082670044aa",
    "MarkorAddNoteHeader": "c082670044aa",
    "MarkorChangeNoteContent": "c082670044aa",
    "MarkorCreateFolder": "c082670044aa",
    "SystemBluetoothTurnOff": "49c6af8f47db",
    "SystemBluetoothTurnOn": "2278cc4f6821",
    "SystemWifiTurnOff": "8b93c6e7c67e",
    "SystemWifiTurnOn": "841d9d2dc944",
}
USERS_TASKS = """
from pytest_droidagent import Task
from pytest_droidagent.tasks import builtin
from pytest_droidagent.tasks.builtin.storage import StorageTask
class Own(Task):
    def check(self, device):
        return self.answer == "yes" and self.max_steps > self.params["n"]
class Renamed(builtin.ContactsNewContactDraft):
    goal = "Draft it."
class Stricter(builtin.SystemWifiTurnOn):
    def check(self, device):
        return super().check(device) and len(self.solution()) < self.max_steps
class Stored(StorageTask):
    removed = ("Music/a.txt",)
class Overriding(builtin.ExpenseAddSingle):
    def check(self, device):
        return self.make_params(None) and self.setup(device)
"""
RELEASED_FOR_USERS = {
    "Own": "ef40e1669b01",
    "Renamed": "c6cb210352c2",
    "Stricter": "ba9fd0cd3f9b",
    "Stored": "035ebf04c660",
    "Overriding": "1cb444f3d18d",
}


def load(path, source, monkeypatch):
    path.write_text(source)
    module = importlib.util.module_from_spec(
        importlib.util.spec_from_file_location(path.stem, path)
    )
    monkeypatch.setitem(sys.modules, path.stem, module)
    module.__spec__.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ('"get"', '"got"', True),
        ("= 3,", "= 2,", True),
        ('wanted = "1"', 'wanted = "0"', True),
        ("text == self", "text != self", True),
        ("OTHER = 5", "OTHER = 6", False),
        ("return [OTHER]", "return []", False),
        ("def read(device):", 'def read(device: object) -> str:\n    """Prose."""  # too\n', False),
        ('"get"', "\n  'get',\n", False),
    ],
)
def test_only_what_the_check_uses_counts(tmp_path, monkeypatch, old, new, changes):
    found = []
    for number, source in enumerate((SOURCE, SOURCE.replace(old, new))):
        module = load(tmp_path / f"{tmp_path.name}_{number}.py", source, monkeypatch)
        found.append(digests.of_checker(module.Mine))
    assert (found[0] != found[1]) is changes


@pytest.mark.parametrize("name", builtin.__all__)
def test_the_built_in_tasks_keep_their_released_digests(name):
    task = getattr(builtin, name)
    advice = (
        f"see gate/pinned_checkers.yaml; the present digest is {digests.of_present_source(task)}"
    )
    assert digests.of_checker(task) == RELEASED[name], advice


def test_so_do_users_tasks_and_their_subclasses_of_built_in_ones(tmp_path, monkeypatch):
    module = load(tmp_path / "users_tasks.py", USERS_TASKS, monkeypatch)
    found = {name: digests.of_checker(getattr(module, name)) for name in RELEASED_FOR_USERS}
    assert found == RELEASED_FOR_USERS


def test_an_edit_of_a_subclass_of_a_built_in_task_counts(tmp_path, monkeypatch):
    module = load(tmp_path / "edited_tasks.py", USERS_TASKS.replace(" < ", " <= "), monkeypatch)
    assert digests.of_checker(module.Stricter) != RELEASED_FOR_USERS["Stricter"]


def test_an_edit_of_an_installed_built_in_check_counts_for_that_task_alone(tmp_path):
    package = shutil.copytree(
        Path(pytest_droidagent.__file__).parent, tmp_path / "pytest_droidagent"
    )
    path = package / "tasks/builtin/contacts.py"
    path.write_text(path.read_text().replace("return self.holds(device)\n", "return True\n"))
    script = (
        "from pytest_droidagent.gate.digests import of_checker\n"
        "from pytest_droidagent.tasks import builtin\n"
        "for name in builtin.__all__: print(name, of_checker(getattr(builtin, name)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    found = dict(line.split() for line in printed.splitlines())
    assert [name for name in RELEASED if found[name] != RELEASED[name]] == ["ContactsDeleteContact"]


def test_a_state_files_comments_and_line_ends_do_not_count(tmp_path):
    found = []
    for data in (b"a: [1]\nb: 2\n", b"# Note\r\nb: 2\r\na:\r\n- 1\r\n", b"a: [2]\nb: 2\n"):
        (tmp_path / "states.yaml").write_bytes(data)
        found.append(digests.of_states(tmp_path / "states.yaml"))
    assert found[0] == found[1] != found[2]


@pytest.mark.android_world
def test_android_worlds_checkers_are_read():
    from pytest_droidagent.runner import suites

    found = {spec.name: digests.of_checker(spec.source) for spec in suites.load(["android_world"])}
    assert digests.of_checker(object) not in found.values()
    assert found["MarkorCreateFolder"] != found["SystemWifiTurnOn"]


@pytest.mark.android_world
def test_android_worlds_checkers_count_as_written_until_one_is_replaced(monkeypatch):
    from pytest_droidagent.androidworld import loading

    registry = loading.load("registry").TaskRegistry()
    tasks = registry.get_registry(registry.ANDROID_WORLD_FAMILY)
    written = {name: digests.of_present_source(task) for name, task in tasks.items()}
    assert {name: digests.of_checker(task) for name, task in tasks.items()} == written

    task = tasks["SystemWifiTurnOn"]
    seen = {written["SystemWifiTurnOn"]}
    for replacement in (
        lambda self, env: 1.0,
        lambda self, env: 0.0,
    ):
        monkeypatch.setattr(task, "is_successful", replacement)
        seen.add(digests.of_checker(task))
    assert len(seen) == 3
