"""A stand-in for the SDK's ``emulator``. It boots the simulated phone behind a real adb server.

An AVD is a JSON file in ``ANDROID_AVD_HOME``, whose keys say how it behaves:

- ``realistic`` and ``time_scale`` choose the phone, and ``properties`` adds to its own.
- ``grpc`` opens the gRPC port, and installs the forwarder if android_env is there.
- ``marked`` puts the serial into what these two send. It is the default on a plain phone.
- ``boot`` is the seconds that booting takes, and ``dialog`` starts with System UI not responding.
- ``seed`` and ``rates`` give faults at random.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pytest_droidagent.simulator.console import Console
from pytest_droidagent.simulator.faults import Faults
from pytest_droidagent.simulator.phone import Phone
from pytest_droidagent.simulator.transport import Adbd

#: As the emulator's cmdline-options.h declares them. It refuses any other, and so does this.
FLAGS = ["-read-only", "-no-snapshot", "-no-window", "-no-audio", "-no-boot-anim"]
#: android_env's launcher passes each of these too.
PARAMETERS = ["-avd", "-ports", "-grpc", "-adb-path", "-gpu"]


def parse():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in FLAGS:
        parser.add_argument(flag, action="store_true")
    for parameter in PARAMETERS:
        parser.add_argument(parameter)
    return parser.parse_args()


def announce(adb_port):
    """As the emulator does, so that a server need not scan for it."""
    request = b"host:emulator:%d" % adb_port
    server = ("127.0.0.1", int(os.environ["ANDROID_ADB_SERVER_PORT"]))
    with suppress(OSError), socket.create_connection(server, 5) as line:
        line.sendall(b"%04x%s" % (len(request), request))
        line.recv(4)


def open_grpc(phone, port, mark):
    from tests.support.emulator_grpc import EmulatorController

    if find_spec("android_env"):
        from tests.support.forwarder_app import Forwarder

        phone.install(Forwarder(phone, mark))
    return EmulatorController(phone, int(port), mark)


def main():
    options = parse()
    home = Path(os.environ["ANDROID_AVD_HOME"])
    console_port, adb_port = map(int, options.ports.split(","))
    # Like the real crash handler, it outlives the emulator and holds its output open.
    handler = subprocess.Popen(["sleep", "3600"])
    with (home / "launches.jsonl").open("a") as launches:
        print(json.dumps({"pids": [os.getpid(), handler.pid], **vars(options)}), file=launches)
    if not (home / f"{options.avd}.json").exists():
        sys.exit(f"ERROR   | Unknown AVD name [{options.avd}], use -list-avds to see valid list.")
    if (home / f"broken-{console_port}").exists():
        sys.exit("ERROR   | Not enough space to create userdata partition.")
    avd = json.loads((home / f"{options.avd}.json").read_bytes())
    print("INFO    | Booting the stand-in", flush=True)

    phone = Phone(realistic=avd.get("realistic", False), time_scale=avd.get("time_scale"))
    phone.properties |= {"ro.hardware": "ranchu", "ro.boot.qemu": "1", "sys.boot_completed": ""}
    phone.properties |= avd.get("properties", {})
    faults = Faults(phone)
    faults.dialog = avd.get("dialog", False)
    console = Console(
        faults, console_port, (Path.home() / ".emulator_console_auth_token").read_text()
    )
    discovery = home / f"pid_{os.getpid()}.ini"
    facts = f"grpc.port={options.grpc}" if options.grpc else "grpc.port=8554\ngrpc.token=made-up"
    discovery.write_text(f"port.serial={console_port}\n{facts}\n")
    console.answers["avd discoverypath"] = str(discovery)
    controller = None
    if avd.get("grpc") and options.grpc:
        marked = avd.get("marked", not phone.realistic)
        controller = open_grpc(phone, options.grpc, f"emulator-{console_port}" if marked else "")
    if "seed" in avd:
        boots = (home / "launches.jsonl").read_text().count(options.ports)
        faults.at_random(avd["seed"] + console_port + 1000 * boots, **avd["rates"])
    adbd = Adbd(faults, adb_port)
    booted = time.monotonic() + avd.get("boot", 0)
    while not faults.dead:
        if time.monotonic() > booted:
            phone.properties["sys.boot_completed"] = "1"
        if not adbd.connections:
            announce(adb_port)
        time.sleep(0.05)
    if controller:
        controller.close()
    print("FATAL   | The stand-in has crashed", flush=True)
    os._exit(139)


if __name__ == "__main__":
    main()
