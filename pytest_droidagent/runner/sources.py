"""Where devices come from. A new kind of ``--droid-device`` is a row in ``SOURCES``."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.errors import DroidError, UsageError
from ..devices.device import Device
from ..devices.pool import DeviceAddress, DeviceRequest, Pool, parse_device
from ..devices.settle import Settling
from ..storage.recording import Recording, open_recording
from . import options
from .devices import DeviceManager, Preparation
from .option import OptionValues

#: What ``-n auto`` sets aside for each emulator of a Pixel 6.
CORES_AN_EMULATOR = 2
BYTES_AN_EMULATOR = 4 * 2**30


@dataclass(frozen=True)
class DeviceSource:
    """One kind of value of ``--droid-device``."""

    #: Starts a phone inside the process that uses it. Without it, devices are leased from a pool.
    serve: Callable[[], AbstractContextManager[DeviceAddress]] | None = None
    #: Gives the number of workers for ``-n auto``; ``None`` leaves that to xdist.
    count_workers: Callable[[DeviceRequest], int | None] = lambda request: None


@contextmanager
def _serve_simulator(*, realistic: bool) -> Iterator[DeviceAddress]:
    from ..simulator.server import Simulator

    with Simulator(realistic=realistic) as simulator:
        yield DeviceAddress(f"127.0.0.1:{simulator.port}", simulator.attached[0])


def _count_attached(request: DeviceRequest) -> int:
    return max(1, len(Pool(request).attached()))


def _count_emulators_that_fit(request: DeviceRequest) -> int:
    if os.name != "posix":
        return 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    by_memory = memory // BYTES_AN_EMULATOR - 1
    by_cores = (os.cpu_count() or 1) // CORES_AN_EMULATOR
    return max(1, min(by_memory, by_cores))


RECORDED = "recorded:"


def _refuse_recording() -> AbstractContextManager[DeviceAddress]:
    raise UsageError("a recording is no device of its own: only a test of a task can play on it")


SOURCES = {
    RECORDED: DeviceSource(serve=_refuse_recording),
    "sim": DeviceSource(serve=partial(_serve_simulator, realistic=False)),
    "sim:realistic": DeviceSource(serve=partial(_serve_simulator, realistic=True)),
    "auto": DeviceSource(count_workers=_count_attached),
    "avd:": DeviceSource(count_workers=_count_emulators_that_fit),
}
#: Any other value lists serials.
SERIALS = DeviceSource(count_workers=_count_attached)


def source_of(device: str) -> DeviceSource:
    """Find the source of a value of ``--droid-device``. A row that ends in a colon is a prefix."""
    name = device.strip().lower()
    kind, colon, _ = name.partition(":")
    return SOURCES.get(name) or SOURCES.get(kind + colon) or SERIALS


def is_simulated(device: str) -> bool:
    """Say whether each worker simulates its own phone."""
    return source_of(device).serve is not None


def is_recorded(device: str) -> bool:
    return source_of(device) is SOURCES[RECORDED]


def recording_of(values: OptionValues) -> Recording | None:
    """Give the recording that ``--droid-device`` names, if it names one.

    Commas separate several paths, but not inside a path that exists.
    """
    device = values[options.DEVICE].strip()
    if not is_recorded(device):
        return None
    base = values.base_of(options.DEVICE)
    text = device[len(RECORDED) :].strip()
    names = [text] if os.path.lexists(base / text) else text.split(",")
    try:
        if not all(names):
            raise UsageError(f"expected {RECORDED}PATH, with the path of a run or of a trace")
        return open_recording(*(base / Path(name.strip()).expanduser() for name in names))
    except UsageError as error:
        raise UsageError(f"{values.spelling_of(options.DEVICE)}: {error}") from None


def request_of(values: OptionValues) -> DeviceRequest:
    """Give the devices that the options ask for."""
    try:
        device = _normalise(values[options.DEVICE])
    except UsageError as error:
        raise UsageError(f"{values.spelling_of(options.DEVICE)}: {error}") from None
    return DeviceRequest(
        device,
        values[options.ADB_SERVER],
        values[options.ADB_PATH],
        values[options.EMULATOR_ARG],
        values[options.ALLOW_PHYSICAL],
        values[options.DEVICE_TIMEOUT],
    )


def _normalise(device: str) -> str:
    name = device.strip().lower()
    if is_recorded(name):
        return device.strip()
    if is_simulated(name):
        return name
    if name.startswith("sim:"):
        raise UsageError(f"expected sim or sim:realistic, got {device!r}")
    return parse_device(device)


def preparation_of(
    values: OptionValues, hook: Callable[[Device], object] = lambda device: None
) -> Preparation:
    """Give what the options ask to have done to each device. ``hook`` is the project's own part."""
    base = values.base_of(options.APK)
    apks = tuple(base / Path(name).expanduser() for name in values[options.APK])
    missing = [str(apk) for apk in apks if not apk.is_file()]
    if missing:
        flag = values.spelling_of(options.APK)
        raise UsageError(f"{flag}: there is no file {', '.join(missing)}")
    settling = Settling(patience=values[options.SETTLE])
    return Preparation(apks, hook, observe=values[options.OBSERVE], settling=settling)


def count_workers(values: OptionValues) -> int | None:
    """Give the number of workers for ``-n auto``, or ``None`` if any number will do."""
    try:
        return source_of(values[options.DEVICE]).count_workers(request_of(values))
    except DroidError:
        return 1  # what is wrong is said after collection, if a selected test needs a device


@contextmanager
def open_device(
    request: DeviceRequest, preparation: Preparation, slot: int = 0
) -> Iterator[DeviceManager]:
    """Give this process a device of its own: simulated, leased or launched until the block ends."""
    serve = source_of(request.device).serve
    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool(request)))
        if serve:
            address = stack.enter_context(serve())
        else:
            pool.claim([slot])
            pool.start(1)
            address = pool.addresses[slot]
        manager = DeviceManager(address, slot, pool, request, preparation)
        yield stack.enter_context(closing(manager))
