"""The built-in suite: its solutions pass, and its checks see more than the goal."""

import re
import subprocess
import sys

import pytest

from pytest_droidagent.agents.scripted import DONE, Scripted
from pytest_droidagent.core.errors import HarnessError
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.runner import suites
from pytest_droidagent.tasks.builtin import routes
from pytest_droidagent.tasks.builtin.storage import survey
from pytest_droidagent.tasks.moves import BACK, open_app, replace, tap

SPECS = {spec.name: spec for spec in suites.load(["builtin"])}
CONTACTS = "--uri content://com.android.contacts"
EXPENSES = "sqlite3 /data/data/com.arduia.expense/databases/accounting.db"
ONE_EXPENSE = "WHERE expense_id = (SELECT min(expense_id) FROM expense)"
#: By app, ways to do harm beside the goal.
HARM = {
    "contacts": [
        f"content delete {CONTACTS}/raw_contacts --where _id=1",
        f"content insert {CONTACTS}/data --bind raw_contact_id:i:2 --bind data1:s:a@example.com"
        " --bind mimetype:s:vnd.android.cursor.item/email_v2",
    ],
    "files": ["rm /sdcard/*/*_old.txt", "mkdir /sdcard/DCIM/stray", "rmdir /sdcard/Ringtones"],
    "markor": [
        "rm /sdcard/Documents/Markor/*_copy.md",
        "for note in /sdcard/Documents/Markor/*_copy.md; do echo more >> $note; done",
    ],
    "pro expense": [
        f"{EXPENSES} 'DELETE FROM expense {ONE_EXPENSE}'",
        f"{EXPENSES} 'UPDATE expense SET amount = 1 {ONE_EXPENSE}'",
        f"{EXPENSES} \"INSERT INTO expense VALUES (NULL, 'Stray', 1, 1, '', 0, 0)\"",
    ],
    "settings": ["settings put global airplane_mode_on 1"],
}
RESTORE = (
    "rm -r /sdcard/* && cp -a /kept-storage/emulated/0/. /sdcard && cp -a /kept-data/. /data/data"
    " && rm -r /kept-* && settings put global airplane_mode_on 0"
)


@pytest.fixture
def device(simulator):
    """The phone changes at once, so there is nothing to wait for."""
    return Device(Link(Server("127.0.0.1", simulator.port), "sim-0"), Settling(patience=0, gap=0))


def play(device, moves):
    agent, steps = Scripted(moves), 1
    while (action := agent.step("", device.observe())) is not DONE:
        device.act(action)
        steps += 1
    return steps


def test_the_docs_list_the_nineteen(fixtures):
    page = (fixtures.parent / "docs/reference/builtin-tasks.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)`.*\| (\d+) \| (\d+) \|$", page, re.MULTILINE)
    assert len(SPECS) == 19
    assert rows == [(s.name, str(s.optimal_steps), str(s.max_steps)) for s in SPECS.values()]


@pytest.mark.parametrize("name", SPECS)
def test_the_check_wants_the_goal_and_nothing_else(name, device, phone):
    spec, task = SPECS[name], SPECS[name].instance(device, 7, 1)
    device.root()
    before = survey(device), device.shell("settings list global | grep _on=")
    with task.active():
        assert task.check(None) == 0
        assert play(device, task.solution()) <= spec.max_steps
        assert task.check(None) == 1
        for harm in HARM[spec.apps[0]]:
            phone.files.copy("/storage", "/kept-storage")
            phone.files.copy("/data/data", "/kept-data")
            device.shell(harm, check=True)
            assert task.check(None) == 0, harm
            device.shell(RESTORE, check=True)
            assert task.check(None) == 1
    assert (survey(device), device.shell("settings list global | grep _on=")) == before


#: From a task's parameters, moves that come close to its goal.
NEAR_MISSES = {
    "ContactsAddContact": lambda p: routes.add_contact(p["first"], p["last"], p["number"][:-1]),
    "ContactsEditContact": lambda p: routes.add_contact(p["first"], p["last"], p["new_number"]),
    "ContactsNewContactDraft": lambda p: routes.draft_contact(
        p["last"], p["first"], p["number"], p["label"]
    ),
    "ExpenseAddSingle": lambda p: [
        open_app("Pro Expense"),
        *routes.add_expense(p["name"], round(float(p["amount"]) * 100), "Income", p["note"]),
    ],
    "FilesCreateFolder": lambda p: routes.make_folder("DCIM", p["folder_name"]),
    "FilesMoveFile": lambda p: routes.delete_file(p["folder"], p["file_name"]),
    "MarkorAddNoteHeader": lambda p: routes.rewrite_note(
        p["name"], "{header}\n{content}".format(**p), p["new_name"]
    ),
    "MarkorCreateFolder": lambda p: [open_app("Markor"), *routes.make_note(p["folder_name"], "x")],
    "SystemWifiTurnOff": lambda p: routes.settings("Network & internet", "Airplane mode"),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_fails(name, device):
    with (task := SPECS[name].instance(device, 30, 0)).active():
        play(device, NEAR_MISSES[name](task.params))
        assert task.check(None) == 0


def test_the_other_radio_must_stay_as_it_was(device, phone):
    with (task := SPECS["SystemWifiTurnOn"].instance(device, 30, 0)).active():
        phone.flip("wifi")
        assert task.check(None) == 1
        phone.flip("bluetooth")
        assert task.check(None) == 0


def test_a_note_may_end_with_the_enter_that_typing_adds(device):
    with (task := SPECS["MarkorChangeNoteContent"].instance(device, 30, 0)).active():
        name, new_name, text = (task.params[key] for key in ("name", "new_name", "new_content"))
        typing = {**replace(text, editable=True), "press_enter": True}
        play(
            device,
            [open_app("Markor"), tap(name), typing, BACK, *routes.rename_note(name, new_name)],
        )
        assert task.check(None) == 1


def test_files_that_were_there_before_are_left_alone(device):
    device.push(b"mine", path := "/sdcard/Documents/Markor/my own note.md")
    with (task := SPECS["MarkorCreateFolder"].instance(device, 30, 0)).active():
        play(device, task.solution())
        assert task.check(None) == 1
    assert device.pull(path) == b"mine"


def test_a_full_folder_of_the_wanted_name_is_an_error_and_is_kept(device):
    with (task := SPECS["MarkorCreateFolder"].instance(device, 30, 0)).active():
        path = f"/sdcard/Documents/Markor/{task.params['folder_name']}/mine.md"
    device.push(b"mine", path)
    with pytest.raises(HarnessError, match="not empty"), task.spec.instance(device, 30, 0).active():
        pass
    assert device.pull(path) == b"mine"


def test_results_depend_on_the_seed_alone(fixtures):
    script = fixtures.parent / "benchmarks" / "determinism.py"
    tasks = "--droid-tasks=ExpenseDeleteDuplicates,FilesDeleteFile,MarkorCreateFolder"
    reply = subprocess.run([sys.executable, script, tasks], capture_output=True, text=True)
    summary = r"3 episodes, \d\d screenshots: 0 episodes differ\n"
    assert re.fullmatch(summary, reply.stdout), reply.stderr
