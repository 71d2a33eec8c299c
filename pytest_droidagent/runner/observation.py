"""The ways to observe a device, and how ``auto`` chooses among them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field

from ..androidworld import forwarder
from ..core.errors import DeviceError, HarnessError
from ..devices import proof
from ..devices.device import Device
from ..devices.dumps import AdbObserver
from ..devices.resident import ResidentObserver

#: A device on which this property is 0 is never given the resident server by ``auto``.
RESIDENT_PROPERTY = "debug.droidagent.resident"


@dataclass
class Target:
    """The device that a method is to observe."""

    device: Device
    #: The emulator's gRPC port, if it was launched with a known one.
    launched_port: int | None = None
    #: Whether a method that must prove itself has done so on this device.
    proven: bool = False
    #: What the user should be told; a method adds to it.
    notes: list[str] = field(default_factory=list)

    def grpc_port(self) -> int | None:
        """Return the emulator's gRPC port, if it is open to us."""
        return self.launched_port or forwarder.grpc_port(self.device)


#: Sets the device's observer until its block ends, or raises ``HarnessError`` with why it cannot.
Method = Callable[[Target], AbstractContextManager[None]]


@contextmanager
def _adb(target: Target) -> Iterator[None]:
    forwarder.switch(target.device, on=False)  # uiautomator must not run beside it
    yield


@contextmanager
def _resident(target: Target) -> Iterator[None]:
    device = target.device
    forwarder.switch(device, on=False)
    with closing(ResidentObserver(device.link)) as observer:
        if not target.proven:
            proof.prove(observer, AdbObserver(device.link), device.settling)
            target.proven = True
        port = target.grpc_port()
        if port:
            try:
                observer.use_grpc(port)
            except DeviceError as error:
                target.notes.append(f"{device.serial}: screenshots come from screencap: {error}")
        device.observer = observer
        yield


@contextmanager
def _forwarder(target: Target) -> Iterator[None]:
    port = target.grpc_port()
    if not port:
        raise HarnessError(f"{target.device.serial} has no open gRPC port. {forwarder.REMEDY}")
    with forwarder.attached(target.device, port):
        yield


METHODS: dict[str, Method] = {"adb": _adb, "resident": _resident, "forwarder": _forwarder}


@contextmanager
def observed_by(name: str, device: Device, grpc_port: int | None = None) -> Iterator[list[str]]:
    """Have a device that is observed by adb use this method inside the block.

    The block is given the method's notes.
    """
    target = Target(device, grpc_port)
    former = device.observer
    try:
        with METHODS[name](target):
            yield target.notes
    finally:
        device.observer = former


def preferred(target: Target, *, allow_forwarder: bool, allow_resident: bool) -> str:
    """Return the method that ``auto`` tries first on this device."""
    device = target.device
    if allow_forwarder and target.grpc_port():
        return "forwarder"
    if not allow_resident or device.properties.get(RESIDENT_PROPERTY) == "0":
        return "adb"
    if device.info.kind == "physical":
        return "adb"  # the server's port has no authentication, and a phone may be on Wi-Fi
    return "resident"
