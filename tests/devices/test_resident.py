"""The resident server: when it is chosen, how it proves itself, and how it lives with others."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import grpc
import pytest
from PIL import Image

from pytest_droidagent import DeviceError, Screen
from pytest_droidagent.devices import emulator_grpc, proof, resident_server
from pytest_droidagent.devices.link import Link
from pytest_droidagent.devices.settle import Settling
from pytest_droidagent.runner import observation
from pytest_droidagent.runner.devices import Retired
from tests.support.sdk import free_port, wait_until


@pytest.fixture
def phone(realistic):
    return realistic.phones["sim-0"]


@pytest.fixture
def device(realistic, manage):
    return manage(realistic).ready()


def test_auto_proves_the_server_uses_it_and_ends_it(realistic, phone, manage):
    manager = manage(realistic)
    device = manager.ready()
    assert (device.info.observation, manager.notes) == ("resident", [])
    device.launch("Settings")
    assert device.observe().find(text="Network & internet")
    assert device.has_hints
    assert phone.counts["dumps"] == 1
    manager.close()
    assert not phone.ports


def test_the_plain_phone_keeps_adb_unless_told_otherwise(simulator, manage):
    manager = manage(simulator)
    assert (manager.ready().info.observation, manager.notes) == ("adb", [])
    assert manage(simulator, observe="resident").ready().info.observation == "resident"


def test_auto_keeps_adb_where_the_server_is_not_allowed(realistic, manage):
    device = manage(realistic, allow_resident=False).ready()
    assert device.info.observation == "adb"
    assert not device.has_hints


def test_on_a_physical_phone_it_is_opt_in(realistic, phone, manage):
    phone.properties.update({"ro.hardware": "tensor", "ro.kernel.qemu": "0", "ro.boot.qemu": "0"})
    info = manage(realistic).ready().info
    assert (info.kind, info.observation) == ("physical", "adb")
    assert manage(realistic, observe="resident").ready().info.observation == "resident"


def test_a_tree_that_disagrees_makes_auto_fall_back_and_say_why(realistic, phone, manage):
    realistic.faults["sim-0"].inject("shallow-tree", 10**6)
    manager = manage(realistic, settling=Settling(patience=0.05, limit=0))
    device = manager.ready()
    (note,) = manager.notes
    assert "sim-0 is observed by adb" in note
    assert "which a plain dump has" in note
    assert device.info.observation == "adb"
    assert device.observe().find(text="Settings")
    assert not phone.ports


def test_a_server_that_cannot_start_is_named(realistic, manage, monkeypatch, tmp_path):
    (tmp_path / "u2.jar").write_text("not a jar")
    monkeypatch.setattr(resident_server, "local_jar", lambda: tmp_path / "u2.jar")
    manager = manage(realistic)
    assert manager.ready().info.observation == "adb"
    assert "the resident server exited: Aborted" in manager.notes[0]
    with pytest.raises(Retired, match="the resident server exited: Aborted"):
        manage(realistic, observe="resident").ready()


@pytest.mark.parametrize("fault", ["server-crash", "server-disconnect", "deep-tree", "empty-tree"])
def test_a_fault_of_the_server_costs_no_screen(realistic, device, fault):
    faults = realistic.faults["sim-0"]
    faults.inject(fault)
    screen = device.observe()
    assert faults.history == [fault]
    assert screen.partial is None
    assert screen.find(text="Settings")


def test_it_survives_adb_root_and_a_restart(realistic, phone, manage):
    manager = manage(realistic)
    device = manager.ready()
    phone.rooted = False
    device.root()
    assert device.observe().find(text="Settings")
    realistic.faults["sim-0"].inject("restart")
    revived = manager.ready()
    assert revived is not device
    assert revived.info.observation == "resident"
    assert revived.observe().find(text="Settings")
    assert phone.counts["dumps"] == 1


def test_it_gives_way_and_comes_back(device, phone):
    assert "dumped to" in device.shell("uiautomator dump /data/local/tmp/mine.xml")
    with device.ui_automation_released():
        assert device.observe().find(text="Settings")
        assert not phone.ports
        with phone.automation.held_by("appium"):
            device.go_home()
            with pytest.raises(DeviceError, match="already registered"):
                device.observe()
    assert device.observe().find(text="Settings")
    assert phone.ports


def test_somebody_elses_server_is_shared_and_left_running(realistic, phone, manage):
    plain = manage(realistic, observe="adb").ready()
    theirs = resident_server.ResidentServer(Link(plain.link.server, plain.serial))
    theirs.start()
    with closing(manage(realistic)) as manager:
        assert manager.ready().observe().find(text="Settings")
    assert theirs.answers()
    theirs.stop()
    wait_until(lambda: not phone.ports)


def test_a_method_can_be_tried_and_put_back(realistic, phone, manage):
    device = manage(realistic, observe="adb").ready()
    with observation.observed_by("resident", device, free_port()) as notes:
        assert device.observe().image.size == (1080, 2400)
    assert "screenshots come from screencap: gRPC port" in notes[0]
    assert (device.info.observation, bool(phone.ports)) == ("adb", False)


def varint(number):
    low, high = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + varint(high) if high else bytes([low])


def image_message(image):
    """An ``Image`` of emulator_controller.proto, with its ``seq`` and ``timestampUs``."""
    size = b"\x08\x02\x18" + varint(image.width) + b"\x20" + varint(image.height)
    pixels = image.tobytes()
    parts = [b"\x0a", varint(len(size)), size, b"\x22", varint(len(pixels)), pixels]
    return b"".join([*parts, b"\x28\x07\x30", varint(2**50)])


def test_screenshots_come_over_grpc_and_from_screencap_if_it_fails(realistic, phone, manage):
    frame = image_message(Image.new("RGB", (1080, 2400), (1, 2, 3)))
    handlers = {"getScreenshot": grpc.unary_unary_rpc_method_handler(lambda request, _: frame)}
    service = "android.emulation.control.EmulatorController"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        device = manage(realistic, port).ready()
        assert device.observe().image.getpixel((9, 999)) == (1, 2, 3)
    finally:
        server.stop(0).wait()
    assert device.observe().screenshot == phone.settled_png()


def test_a_damaged_frame_is_refused_with_a_value_error():
    rng = random.Random(3)
    message = image_message(Image.new("RGB", (3, 2), "red"))
    assert emulator_grpc.decode_image(message).getpixel((2, 1)) == (255, 0, 0)
    with pytest.raises(ValueError, match="3x2 came with 5 bytes"):
        emulator_grpc.decode_image(message[:15])
    for _ in range(2000):
        damaged = bytearray(message)
        damaged[rng.randrange(len(message))] = rng.randrange(256)
        with suppress(ValueError):
            assert len(emulator_grpc.decode_image(bytes(damaged)).tobytes()) == 18


def screen_of(*rows, height=2000):
    nodes = "".join(f'<node class="a.Text" text="{text}" bounds="{box}"/>' for text, box in rows)
    return Screen.from_xml(
        f'<hierarchy><node bounds="[0,0][900,{height}]">{nodes}</node></hierarchy>'
    )


def test_the_proof_forgives_only_what_the_two_are_known_to_differ_in():
    top, low = "[0,0][900,99]", "[0,1900][900,2000]"
    dumped = screen_of(("Hi 🙂 9:41", top), ("Last", low))
    alike = [("Hi .. 9:42", top), ("Last", "[0,1900][900,2050]"), ("Bar", "[0,2050][900,2100]")]
    assert proof.disagreement(dumped, screen_of(*alike, height=2100)) is None
    assert "lacks the Text 'Last'" in proof.disagreement(dumped, screen_of(alike[0]))
    assert "lacks the Text 'Last'" in proof.disagreement(dumped, screen_of(alike[0], ("Last", top)))
    assert "has the Text 'More'" in proof.disagreement(dumped, screen_of(*alike, ("More", low)))
