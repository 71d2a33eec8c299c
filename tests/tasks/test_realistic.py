"""Tasks on the phone that has a real one's habits, at a twentieth of its times."""

import shutil
import threading

import pytest

from pytest_droidagent import DeviceError, Task
from pytest_droidagent.core.errors import TaskError
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.simulator.server import Simulator
from pytest_droidagent.tasks import waiting
from pytest_droidagent.tasks.builtin import routes
from pytest_droidagent.tasks.instance import TaskSpec
from pytest_droidagent.tasks.own import OwnInstance
from tests.support.quick import attached
from tests.tasks.test_builtin import SPECS, play

SCALE = 0.05


@pytest.fixture
def simulator():
    with Simulator(realistic=True, time_scale=SCALE) as server:
        yield server


@pytest.fixture
def device(simulator):
    return Device(
        Link(Server("127.0.0.1", simulator.port), "sim-0"), Settling(patience=SCALE, limit=1)
    )


def own(task, device):
    return TaskSpec(task.__name__, "own", task, OwnInstance, 10).instance(device, 30, 0)


@pytest.mark.parametrize(
    ("observe", "tasks"),
    [
        ("adb", "ContactsEditContact,ContactsNewContactDraft,MarkorAddNoteHeader"),
        ("resident", "ExpenseAddSingle,FilesCreateFolder,SystemBluetoothTurnOn"),
    ],
)
def test_scripted_passes_the_quickstart_and_idle_fails(
    project, simulator, fixtures, observe, tasks
):
    example = fixtures.parent / "examples/quickstart"
    shutil.copytree(example / "states", project.path / "states")
    shutil.copy(example / "test_agent.py", project.path)
    project.configure(droid_settle=SCALE, droid_observe=observe)
    options = *attached(simulator), f"--droid-tasks={tasks}"
    project.run(*options).assert_outcomes(passed=3)
    assert {line["device"]["observation"] for line in project.metrics()} == {observe}
    project.run(*options, "--droid-agent=idle").assert_outcomes(failed=3)


def test_a_change_that_is_stored_late_passes_and_a_late_undoing_fails(device):
    with (task := SPECS["SystemWifiTurnOn"].instance(device, 30, 0)).active():
        device.shell("svc wifi enable")
        assert task.check(None) == 1
        device.shell("svc wifi disable")
        assert task.check(None) == 0


@pytest.mark.parametrize(
    ("realistic", "settle", "waits"), [(True, 1, [2.5]), (True, 0, [0]), (False, 1, [])]
)
def test_a_check_runs_once_and_waits_only_where_state_can_be_late(
    monkeypatch, realistic, settle, waits
):
    events = []

    class Failing(Task):
        def check(self, device):
            events.append("check")
            return False

    with Simulator(realistic=realistic, time_scale=SCALE) as server:
        device = Device(Link(Server("127.0.0.1", server.port), "sim-0"), Settling(patience=settle))
        monkeypatch.setattr(waiting, "time", type("Clock", (), {"sleep": events.append}))
        with (task := own(Failing, device)).active():
            assert task.check(None) == 0
    assert events == [*waits, "check"]


def test_a_set_up_whose_state_never_comes_is_an_error(device, phone, monkeypatch):
    monkeypatch.setattr(waiting, "SETUP_DEADLINE", 0)
    phone.commands["svc"] = lambda call: None
    task = SPECS["SystemWifiTurnOn"].instance(device, 30, 0)
    with pytest.raises(TaskError, match=r"the set-up of .* the radios are"), task.active():
        pass


def test_a_set_up_waits_for_the_database_that_the_app_makes_late(device, phone, monkeypatch):
    app = phone.apps["com.arduia.expense"]
    phone.files.copy(f"{app.data}/databases", "/kept")
    phone.files.remove(f"{app.data}/databases")
    late = threading.Timer(0.5, phone.files.copy, ("/kept", f"{app.data}/databases"))
    monkeypatch.setattr(device, "launch", lambda app: late.start())
    with (task := SPECS["ExpenseDeleteSingle"].instance(device, 30, 0)).active():
        assert task.check(None) == 0


class NothingOnScreen(Task):
    def check(self, device):
        return device.observe().find(text="Chrome has stopped") is None


class Forgiving(Task):
    def check(self, device):
        try:
            return bool(device.observe().elements)
        except Exception:
            return False


@pytest.mark.parametrize("kind", [NothingOnScreen, Forgiving])
def test_no_check_is_judged_on_a_screen_that_could_not_be_read(device, phone, kind):
    with (task := own(kind, device)).active():
        phone.properties["debug.sim.restless"] = "1"
        with pytest.raises(DeviceError, match="never became idle"):
            task.check(None)
        del phone.properties["debug.sim.restless"]
        assert task.check(None) == 1


def test_without_hints_a_draft_with_swapped_names_fails(device):
    with (task := SPECS["ContactsNewContactDraft"].instance(device, 30, 0)).active():
        first, last, number, label = task.params.values()
        play(device, routes.draft_contact(last, first, number, label))
        assert not any(node.hint for node in device.observe().nodes)
        assert task.check(None) == 0


def test_a_draft_passes_while_the_keyboard_covers_a_part_of_it(device):
    with (task := SPECS["ContactsNewContactDraft"].instance(device, 30, 0)).active():
        moves = task.solution()
        opening, names, number, label = moves[:2], moves[2:4], moves[4], moves[5:]
        play(
            device, [*opening, *label, number, *names, {"action_type": "scroll", "direction": "up"}]
        )
        assert device.observe().find(text=task.params["label"]) is None
        assert task.check(None) == 1
