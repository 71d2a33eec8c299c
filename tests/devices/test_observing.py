"""No black, stale or truncated capture passes for a real one."""

import io
import itertools
import socket
import threading
import time

import pytest
from PIL import Image

from pytest_droidagent import DeviceError
from pytest_droidagent.devices import dumpsys
from pytest_droidagent.devices.capture import BLACK, NEVER_IDLE
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.devices.settle import UNSETTLED, Settling


def spoil(phone, command, change, times=None):
    """Change what a command prints: always, or the first few times."""
    real, left = phone.commands[command], [times]

    def spoiled(call):
        if left[0] == 0:
            return real(call)
        left[0] = left[0] and left[0] - 1
        return change(real(call))

    phone.commands[command] = spoiled


def test_a_warning_before_the_png_is_skipped(device, phone):
    spoil(phone, "screencap", lambda png: b"[Warning] Multiple displays were found\n" + png)
    assert device.observe().image.size == (1080, 2400)


def test_a_truncated_png_is_taken_again_and_never_returned(device, phone):
    spoil(phone, "screencap", lambda png: png[:-200], times=2)
    assert device.observe().image.getpixel((5, 2390)) != (0, 0, 0)
    spoil(phone, "screencap", lambda png: png[:-200])
    with pytest.raises(DeviceError, match="damaged or cut short"):
        device.observe()


def test_a_black_screen_is_partial(device, phone):
    Image.new("RGBA", (1080, 2400), "black").save(black := io.BytesIO(), "PNG")
    spoil(phone, "screencap", lambda png: black.getvalue())
    screen = device.observe()
    assert screen.partial == BLACK
    assert screen.find(text="Settings")


def test_a_never_idle_screen_is_partial_and_no_old_dump_is_read(device, phone):
    assert device.observe().elements
    phone.commands["uiautomator"] = lambda call: "ERROR: could not get idle state.\n"
    screen = device.observe()
    assert (screen.partial, screen.elements, screen.size) == (NEVER_IDLE, [], (1080, 2400))


def test_a_dump_that_keeps_failing_is_a_device_error(device, phone):
    device.observe()
    phone.commands["uiautomator"] = lambda call: "ERROR: null root node returned\n"
    with pytest.raises(DeviceError, match="null root node"):
        device.observe()


def test_a_slow_screen_is_waited_for(device, phone):
    phone.windows.delay, device.settling = 0.3, Settling(patience=20)
    device.observe()
    device.launch("settings")
    for title, following in (("Network & internet", "Internet"), ("Internet", "Wi-Fi")):
        device.act({"action_type": "click", "index": device.observe().find(text=title).index})
        screen = device.observe()
        assert screen.find(text=following)
        assert screen.screenshot == device.link.run("screencap -p").stdout


def test_a_screen_that_keeps_changing_is_flagged(device, phone):
    device.settling = Settling(patience=0, limit=0)
    numbers = itertools.count()
    dump = '<hierarchy><node package="a.b" text="Row {}" bounds="[0,0][9,9]"/></hierarchy>'
    phone.commands["uiautomator"] = lambda call: dump.format(next(numbers))
    assert device.observe().partial == UNSETTLED


def test_observing_leaves_shared_storage_alone(device):
    before = device.shell("find /sdcard/")
    device.observe()
    assert device.shell("find /sdcard/") == before


def test_the_deadline_covers_a_reply_that_trickles():
    def trickle():
        with listener.accept()[0] as connection, pytest.raises(OSError):  # noqa: PT011, PT012
            connection.sendall(b"OKAYffff")
            while True:
                connection.sendall(b"x")
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=trickle)).start()
        link = Link(Server(*listener.getsockname()), "any", timeout=0.3)
        with pytest.raises(DeviceError, match=r"no answer within 0\.3 s"):
            link.run("true")
        thread.join()


def test_the_activity_is_that_of_the_top_window_on_screen():
    dump = """
  Window #0 Window{1 u0 StatusBar}:
      Surface: shown=true layer=0
  Window #1 Window{2 u0 org.example.hidden/.Main}:
      Surface: shown=false layer=0
  Window #2 Window{3 u0 org.example.bank/.Login}:
      fl=LAYOUT_IN_SCREEN SECURE
      Surface: shown=true layer=0
"""
    assert dumpsys.foreground_activity(dump) == "org.example.bank/org.example.bank.Login"
    assert dumpsys.is_secure(dump)
    assert dumpsys.foreground_activity("Can't find service: window") == ""


def test_every_real_dumpsys_is_read(captures):
    folder = captures / "dumpsys-window"
    dumps = [path for path in folder.iterdir() if "LICENSE" not in path.name]
    found = {path.name: dumpsys.foreground_activity(path.read_text()) for path in dumps}
    assert sum(name.startswith("com.android.settings/") for name in found.values()) >= 5, found
    assert all(found.values()), found
