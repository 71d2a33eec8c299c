"""android_world's tasks and agents on the phone that has a real one's habits."""

import pytest

from pytest_droidagent.androidworld.loading import load
from pytest_droidagent.androidworld.suite import environment
from pytest_droidagent.core.errors import DeviceError
from pytest_droidagent.devices.device import Device
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.runner import suites
from pytest_droidagent.simulator.server import Simulator
from tests.support.quick import attached

pytestmark = pytest.mark.android_world

SCALE = 0.05
DRAFT = "ContactsNewContactDraft"


@pytest.fixture
def simulator():
    with Simulator(realistic=True, time_scale=SCALE) as server:
        yield server


@pytest.fixture
def device(simulator):
    settling = Settling(patience=SCALE, limit=1)
    return Device(Link(Server("127.0.0.1", simulator.port), "sim-0"), settling)


@pytest.fixture
def project(project):
    project.configure(droid_suite="android_world", droid_settle=SCALE)
    return project


def instance(name, device):
    (spec,) = [spec for spec in suites.load(["android_world"]) if spec.name == name]
    return spec.instance(device, 30, 0)


@pytest.mark.parametrize(
    ("observe", "tasks"),
    [
        ("adb", "ContactsAddContact,SystemWifiTurnOn"),
        ("resident", f"{DRAFT},ExpenseDeleteSingle"),
        ("forwarder", f"{DRAFT},MarkorChangeNoteContent"),
    ],
)
def test_scripted_solves_them_and_idle_does_not(project, sdk, observe, tasks):
    sdk.avd(grpc=True, realistic=True, time_scale=SCALE)
    sdk.boot()
    options = sdk.option, "--droid-device=auto", f"--droid-observe={observe}"
    options += (f"--droid-tasks={tasks}",)
    project.run(*options, subprocess=True).assert_outcomes(passed=2)
    assert {line["device"]["observation"] for line in project.metrics()} == {observe}
    project.run(*options, "--droid-agent=idle", subprocess=True).assert_outcomes(failed=2)


@pytest.mark.parametrize("agent", ["scripted", "idle"])
def test_a_task_that_needs_hints_is_an_error_without_them(project, simulator, agent):
    options = f"--droid-tasks={DRAFT}", "--droid-observe=adb", f"--droid-agent={agent}"
    result = project.run(*attached(simulator), *options)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"*{DRAFT} cannot be judged*hints*--droid-observe resident*"])


def test_upstreams_monkey_calls_launch_without_hardware_keys(device):
    assert device.run("monkey -p net.gsantner.markor 1").status == 251
    controller, adb_utils = environment(device).controller, load("env.adb_utils")
    adb_utils.launch_app("net.gsantner.markor", controller)
    assert device.observe().activity.startswith("net.gsantner.markor/")
    as_in_its_set_up = "shell monkey -p com.arduia.expense -candroid.intent.category.LAUNCHER 1"
    adb_utils.issue_generic_request(as_in_its_set_up, controller)
    assert device.observe().activity.startswith("com.arduia.expense/")


def test_a_late_undoing_fails(device):
    with (task := instance("SystemWifiTurnOn", device)).active():
        assert task.check(None) == 0
        device.shell("svc wifi enable")
        assert task.check(None) == 1
        device.shell("svc wifi disable")
        assert task.check(None) == 0


def test_a_check_on_a_screen_that_was_not_read_is_an_error(device, phone, monkeypatch):
    monkeypatch.setattr(Device, "has_hints", True)
    with (task := instance(DRAFT, device)).active():
        phone.properties["debug.sim.restless"] = "1"
        with pytest.raises(DeviceError, match="never became idle"):
            task.check(None)


def test_an_agent_gets_the_pixels_but_never_an_empty_tree(device, phone):
    env = environment(device)
    phone.properties["debug.sim.restless"] = "1"
    state = env.get_state()
    assert state.pixels.any()
    assert "never became idle" in state.auxiliaries["partial"]
    for ask in (lambda: state.ui_elements, env.controller.get_ui_elements):
        with pytest.raises(DeviceError, match="could not be read"):
            ask()
    del phone.properties["debug.sim.restless"]
    assert "Markor" in [element.text for element in state.ui_elements]
