"""The stand-in emulator's gRPC port, and the accessibility forwarder on its phone.

Each screen shows its emulator's serial: in a window of its own, and in the first pixels.
"""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from android_env.proto import emulator_controller_pb2 as messages
from android_env.proto import emulator_controller_pb2_grpc as services
from android_env.proto.a11y import a11y_pb2_grpc
from google.protobuf import empty_pb2
from PIL import Image

from pytest_droidagent.androidworld.forest import to_forest
from pytest_droidagent.androidworld.forwarder import PACKAGE
from pytest_droidagent.core.element import Bounds, Element
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.simulator.apps.app import App
from pytest_droidagent.simulator.ui import draw, dump


class Forwarder(App):
    package, port = PACKAGE, None

    def receive(self, intent):
        if intent.action.endswith("SET_GRPC"):
            self.port = int(intent.extras["port"])
            self.phone.properties.pop("debug.forwarder.silent", None)

    @property
    def enabled(self):
        return PACKAGE in self.phone.settings["secure"].get("enabled_accessibility_services", "")


class Services(services.EmulatorControllerServicer):
    def __init__(self, phone, port, serial):
        self.phone, self.serial, self.forwarder = phone, serial, Forwarder(phone)
        phone.install(self.forwarder)
        real = phone.commands["uiautomator"]

        def uiautomator(call):
            if self.forwarder.enabled:
                phone.properties["debug.forwarder.suppressed"] = "1"
            return real(call)

        phone.commands["uiautomator"] = uiautomator
        self.server = grpc.server(ThreadPoolExecutor(2))
        services.add_EmulatorControllerServicer_to_server(self, self.server)
        self.server.add_insecure_port(f"127.0.0.1:{port}")
        self.server.start()
        threading.Thread(target=self.forward, daemon=True).start()

    def getStatus(self, request, context):
        return messages.EmulatorStatus(booted=True)

    def sendTouch(self, request, context):
        return empty_pb2.Empty()

    def getScreenshot(self, request, context):
        with self.phone.lock:
            image = Image.open(io.BytesIO(draw.screenshot(self.phone.windows.frame())))
        pixels = bytearray(image.convert("RGBA").tobytes())
        pixels[: 4 * len(self.serial) : 4] = self.serial.encode()
        size = messages.ImageFormat(width=image.width, height=image.height)
        return messages.Image(format=size, image=bytes(pixels))

    def forest(self):
        with self.phone.lock:
            screen = Screen.from_xml(dump.hierarchy(self.phone.windows.frame()))
        label = Element(Bounds(0, 0, 300, 100), package="com.android.systemui", text=self.serial)
        forest = to_forest(Screen([*screen.roots, label]))
        for window in forest.windows:  # nothing says that nodes come in the tree's order
            window.tree.nodes.reverse()
        return forest

    def forward(self):
        stubs = {}
        while True:
            time.sleep(0.1)
            offline = self.phone.settings["global"]["airplane_mode_on"] == "1"
            muted = any(name.startswith("debug.forwarder.") for name in [*self.phone.properties])
            if (port := self.forwarder.port) and self.forwarder.enabled and not (offline or muted):
                if port not in stubs:
                    channel = grpc.insecure_channel(
                        f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]
                    )
                    stubs[port] = a11y_pb2_grpc.A11yServiceStub(channel)
                try:
                    stubs[port].SendForest(self.forest(), timeout=1)
                except grpc.RpcError:
                    del stubs[port]
