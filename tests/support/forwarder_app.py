"""android_world's accessibility forwarder, as an app on the simulated phone. It needs android_env.

These properties make it misbehave:

- ``debug.forwarder.silent``: it sends nothing until it is told its port again.
- ``debug.forwarder.suppressed``: it sends nothing. A dump on a plain phone sets this.
- ``debug.forwarder.stays_off``: Android takes it off the list of enabled services every time.
- ``debug.forwarder.late_stops``: after this many more force-stops, Android takes it off that list
  a moment later, even if it has been enabled again. A realistic phone starts with 1.
"""

import threading
import time

import grpc
from android_env.proto.a11y import a11y_pb2_grpc

from pytest_droidagent.androidworld.forest import to_forest
from pytest_droidagent.androidworld.forwarder import PACKAGE
from pytest_droidagent.core import hierarchy
from pytest_droidagent.core.element import Bounds, Element
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.simulator.apps.app import App
from pytest_droidagent.simulator.ui import dump

ENABLED = "enabled_accessibility_services"
PERIOD_SECONDS = 0.1
LATE_STOP_SECONDS = 0.3


class Forwarder(App):
    """Sends a forest every 100 ms. With a ``mark``, each has a further window that shows it."""

    package = PACKAGE

    def __init__(self, phone, mark=""):
        super().__init__(phone)
        self.mark = mark
        self.port = None
        self.sends_trees = False
        #: Whether a sending thread has outlived its service, and so sends empty forests.
        self.has_orphan = False
        if phone.realistic:
            phone.properties.setdefault("debug.forwarder.late_stops", "1")
        else:
            self.fall_silent_after_a_dump()
        threading.Thread(target=self.forward, daemon=True).start()

    def fall_silent_after_a_dump(self):
        """The plain phone's dump takes no time, so a test could not see it do any harm."""
        uiautomator = self.phone.commands["uiautomator"]

        def silencing(call):
            if self.enabled:
                self.phone.properties["debug.forwarder.suppressed"] = "1"
            return uiautomator(call)

        self.phone.commands["uiautomator"] = silencing

    def receive(self, intent):
        if intent.action.endswith("SET_GRPC"):
            self.port = int(intent.extras["port"])
            self.phone.properties.pop("debug.forwarder.silent", None)
        elif intent.action.endswith("ACCESSIBILITY_TREE_LOGS"):
            self.sends_trees = intent.action.endswith(".ENABLE_ACCESSIBILITY_TREE_LOGS")

    def killed(self):
        """What the broadcasts have set is kept only in the process's memory."""
        self.port = None
        self.sends_trees = False
        self.has_orphan = False
        self.disable()
        late_stops = int(self.phone.properties.get("debug.forwarder.late_stops") or 0)
        if late_stops:
            self.phone.properties["debug.forwarder.late_stops"] = str(late_stops - 1)
            threading.Timer(LATE_STOP_SECONDS * self.phone.timing.second, self.disable).start()

    @property
    def enabled(self):
        return PACKAGE in self.phone.setting("secure", ENABLED)

    def disable(self):
        with self.phone.lock:
            if self.enabled:
                services = self.phone.setting("secure", ENABLED).split(":")
                others = [service for service in services if PACKAGE not in service]
                self.phone.store_setting("secure", ENABLED, ":".join(others))

    def forest(self):
        """Return all the windows. Between two activities only the system's are left."""
        frame = self.phone.windows.frame()
        active_only = not self.phone.realistic
        windows = dump.windows(frame._replace(has_tree=True), active_only=active_only)
        if not frame.has_tree:
            windows = windows[1:]
        roots = []
        for package, window in windows:
            alone = frame._replace(component=f"{package}/", layers=[window])
            roots += hierarchy.parse(dump.hierarchy(alone))
        if self.mark:
            corner = Bounds(0, 0, 300, 100)
            roots.append(Element(corner, package="com.android.systemui", text=self.mark))
        forest = to_forest(Screen(roots))
        for window in forest.windows:  # nothing says that nodes come in the tree's order
            window.tree.nodes.reverse()
        return forest

    def due_forests(self):
        """Return what it sends in this period."""
        properties = self.phone.properties
        if properties.get("debug.forwarder.stays_off") == "1":
            self.disable()
        suppressed = self.phone.automation.services_suppressed
        if self.enabled and suppressed and self.port and self.phone.realistic:
            self.has_orphan = True
        muted = "debug.forwarder.silent" in properties or "debug.forwarder.suppressed" in properties
        if muted or not self.port or not self.sends_trees or self.phone.is_on("airplane_mode"):
            return []
        forests = []
        if self.has_orphan:
            forests.append(to_forest(Screen([])))
        if self.enabled and not suppressed:
            self.phone.counts["forests"] += 1
            forests.append(self.forest())
        return forests

    def forward(self):
        stubs = {}
        # A floor, so that a phone with a small time scale leaves the processor to its test.
        period = max(0.02, PERIOD_SECONDS * self.phone.timing.second)
        while True:
            time.sleep(period)
            with self.phone.lock:
                port = self.port
                forests = self.due_forests()
            if forests and port not in stubs:
                options = [("grpc.enable_http_proxy", 0)]
                channel = grpc.insecure_channel(f"127.0.0.1:{port}", options)
                stubs[port] = a11y_pb2_grpc.A11yServiceStub(channel)
            try:
                for forest in forests:
                    stubs[port].SendForest(forest, timeout=1)
                    if self.has_orphan:  # the two threads are out of step
                        time.sleep(period / 4)
            except grpc.RpcError:
                del stubs[port]
