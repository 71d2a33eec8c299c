"""uiautomator2's resident server on the simulated phone, with uiautomator2's own client."""

import io
from contextlib import contextmanager

import adbutils
import pytest
import uiautomator2
from uiautomator2 import exceptions
from uiautomator2.core import AdbHTTPConnection

from pytest_droidagent.core.screen import Screen
from pytest_droidagent.simulator.server import Simulator
from tests.support.sdk import wait_until

CONTACTS = "com.google.android.contacts"
START = "CLASSPATH=/data/local/tmp/any.jar app_process / com.wetest.uia2.Main -p 9008"


def adb_device(port):
    return adbutils.AdbClient("127.0.0.1", port).device()


@contextmanager
def connected(adb):
    client = uiautomator2.connect(adb)
    try:
        yield client
    finally:
        client.stop_uiautomator(wait=False)


@pytest.fixture
def adb(simulator):
    return adb_device(simulator.port)


@pytest.fixture
def client(adb):
    with connected(adb) as client:
        yield client


def request(adb, path, body=None):
    with AdbHTTPConnection(adb, 9008) as connection:
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        return response.status, response.read()


def test_the_client_dumps_taps_and_types(client, phone):
    assert client.info["displayWidth"] == 1080
    client.click(*Screen.from_xml(client.dump_hierarchy()).find(text="Contacts").bounds.center)
    client(description="Create contact").click()
    client(text="First name").click()
    client.send_keys("wrong")
    client.send_keys("Zoë 张", clear=True)
    client(textStartsWith="Last").set_text("O'Neil")
    assert client(focused=True).get_text() == "O'Neil"
    client.xpath("Save").click()
    assert phone.apps["com.android.providers.contacts"].book.all()[0].name == "Zoë 张 O'Neil"
    client.press("home")
    assert not client(packageName=CONTACTS).exists
    assert client.screenshot().size == (1080, 2400)
    with pytest.raises(exceptions.UiObjectNotFoundError):
        client(text="nowhere").get_text(timeout=0.01)


def test_the_client_works_through_a_real_adb_server(sdk):
    sdk.avd(realistic=True, time_scale=0.05)
    sdk.boot()
    adb = adb_device(sdk.server.port)
    with connected(adb) as client:
        adb.shell(f"am start -W {CONTACTS}")
        client.jsonrpc.waitForIdle(100_000)
        client(text="Search contacts").click()
        client.jsonrpc.waitForIdle(100_000)
        client.send_keys("Ada")
        assert 'text="Ada"' in client.dump_hierarchy()
        assert adb.shell2("uiautomator dump").returncode == 137
    wait_until(lambda: adb.shell2("uiautomator dump").returncode == 0)


def test_trees_have_hints_and_all_windows_in_any_order():
    with Simulator(realistic=True, time_scale=0.01) as simulator:
        adb = adb_device(simulator.port)
        with connected(adb) as client:
            adb.shell(f"am start -W {CONTACTS}; input tap 500 200")
            client.jsonrpc.waitForIdle(1_000_000)
            trees = [Screen.from_xml(client.dump_hierarchy()) for _ in range(4)]
            active = Screen.from_xml(client.dump_hierarchy(root_in_active=True))
            shallow = client.dump_hierarchy(root_in_active=True, max_depth=1)
        assert simulator.phones["sim-0"].counts["resident_trees"] == 6
    orders = {tuple(root.package for root in tree.roots) for tree in trees}
    assert len(orders) > 1
    windows = {CONTACTS, "com.android.systemui", "com.google.android.inputmethod.latin"}
    assert all(set(order) == windows for order in orders)
    assert [root.package for root in active.roots] == [CONTACTS]
    assert active.find(editable=True).hint == "Search contacts"
    assert shallow.count("<node") == 2


def test_it_is_the_one_client_of_ui_automation(client, adb, phone):
    assert phone.automation.services_suppressed
    assert adb.shell2("uiautomator dump").returncode == 137
    assert "already registered" in adb.shell("logcat -d")
    with pytest.raises(exceptions.AccessibilityServiceAlreadyRegisteredError):
        uiautomator2.connect(adb, port=9009)
    client.jsonrpc.setConfigurator({"uiAutomationFlags": 1})
    client.dump_hierarchy()
    assert not phone.automation.services_suppressed


@pytest.mark.parametrize("ending", ["hang-up", "stop", "root"])
def test_it_ends(adb, phone, ending):
    with pytest.raises(adbutils.AdbError):
        adb.create_connection(adbutils.Network.TCP, 9008)
    assert adb.shell2(START).returncode == 134  # there is no jar yet
    adb.sync.push(io.BytesIO(b"PK\3\4"), "/data/local/tmp/any.jar")
    with adb.shell(START, stream=True) as stream:
        wait_until(lambda: phone.ports)
        assert request(adb, "/ping") == (200, b"pong")
        if ending == "hang-up":
            stream.close()
        elif ending == "stop":
            request(adb, "/stop")
        else:
            adb.root()
        wait_until(lambda: not phone.automation.client)
        assert not phone.ports


def test_bad_requests_get_errors(client, adb):
    assert request(adb, "/other")[0] == 404
    for body, code in {
        "{": b"-32700",
        '{"id": 1, "method": "fly"}': b"-32601",
        '{"id": 1, "method": "click", "params": ["a"]}': b"-32602",
    }.items():
        status, reply = request(adb, "/jsonrpc/0", body)
        assert status == 200
        assert code in reply


def test_its_faults(client, simulator, phone):
    faults = simulator.faults["sim-0"]
    faults.inject("empty-tree")
    assert client.jsonrpc.dumpWindowHierarchy(False, 50).endswith('<hierarchy rotation="0" />')
    faults.inject("shallow-tree")
    assert "Settings" not in client.dump_hierarchy()
    faults.inject("deep-tree")
    with pytest.raises(exceptions.RPCStackOverflowError):
        client.dump_hierarchy()
    faults.inject("server-disconnect")
    assert "Settings" in client.dump_hierarchy()  # the client has started another server
    faults.inject("server-crash")
    with pytest.raises(ConnectionError):
        client.dump_hierarchy()
    wait_until(lambda: not phone.ports)
    assert len(faults.history) == 5
