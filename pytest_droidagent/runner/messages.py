"""What a worker asks of the controller, and what it is told. All of it is plain data.

A ``Request[Reply]`` is answered with a ``Reply``. Without xdist, one process asks and answers.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, Protocol, TypeVar, get_args

from pydantic import TypeAdapter

from ..core.result import Result, TestOutcome
from ..core.route import Route
from ..devices.pool import DeviceAddress
from .plan import PlannedItem

Reply = TypeVar("Reply")


@dataclass(frozen=True)
class Collected:
    """What a worker has collected, or why that cannot be run. It is the worker's first message."""

    plan: list[PlannedItem] = field(default_factory=list)
    refusal: str | None = None
    #: Whether all the selected tasks fell to other shards. The run is stored, for the joining.
    is_empty_shard: bool = False


@dataclass(frozen=True)
class Briefing:
    """What a worker needs to know before its first episode."""

    #: The run folder; ``None`` if no item plays an episode.
    folder: str | None
    #: Whether the worker may be on another machine, and so cannot write to that folder.
    is_remote: bool
    #: The worker's number, from 0. A crashed worker's replacement has the same.
    slot: int
    #: The device that the controller holds for it; ``None`` if it has to find its own.
    address: DeviceAddress | None
    #: By which a crashed worker's replacement knows a device that this run has prepared.
    token: str
    #: Whether ``--droid-observe auto`` may choose the resident server.
    allow_resident: bool


@dataclass(frozen=True)
class JobOutcome:
    """How one pass through an item's set-up, body and tear-down went."""

    status: TestOutcome
    #: One for each episode that was played.
    results: list[Result] = field(default_factory=list)
    #: Whether the harness broke, so that the item is an error whatever the test made of it.
    errored: bool = False
    #: pytest's reports, which nobody has seen yet. The controller holds them and never reads them.
    reports: list[Any] = field(default_factory=list)
    #: Whether the test's body ran, and whether the last of the reports is a failed tear-down.
    body_ran: bool = True
    teardown_failed: bool = False
    #: Why the item failed, where there are no reports: its worker crashed, or it ran earlier.
    message: str = ""


@dataclass(frozen=True)
class ItemReport:
    """What pytest is to be told of an item, now that nothing more will be played for it."""

    nodeid: str
    outcome: JobOutcome
    #: Why a failed assertion is to be expected.
    excuse: str | None = None
    #: Why the item fails, whatever its assertions said.
    charge: str | None = None
    #: Why the item was not played at all.
    skip: str | None = None


@dataclass(frozen=True)
class Job:
    """The one unit of work: a first trial, a repeat after a fault, a rerun or a round's part."""

    #: The item whose test is run.
    nodeid: str
    #: The instance of its task. The gate may ask for another than the item's own.
    trial: int = 0
    #: From 1 for the gate's reruns.
    rerun: int = 0
    #: How often it may still be repeated if its device or its worker fails.
    repeats_left: int = 0
    #: From 2 for the episodes of the gate's further rounds.
    round: int = 0

    @property
    def is_extra(self) -> bool:
        """Whether the gate asked for it, so that it is not the item's own trial."""
        return bool(self.rerun or self.round)


@dataclass(frozen=True)
class Stop:
    """Why the run ends early."""

    reason: str
    #: Whether that fails the run, as a cap does. Otherwise the run is interrupted, and can go on.
    is_failure: bool = False


@dataclass(frozen=True)
class Orders:
    """What a worker is to do next, in this order. With none of them, it goes its own way."""

    report: ItemReport | None = None
    job: Job | None = None
    stop: Stop | None = None


class Request(Generic[Reply]):
    """A question to the controller."""


@dataclass(frozen=True)
class GetBriefing(Request[Briefing]):
    pass


@dataclass(frozen=True)
class StartItem(Request[Orders]):
    """pytest or xdist has given this item to the worker."""

    nodeid: str


@dataclass(frozen=True)
class StoreResults(Request[None]):
    """Lines for ``metrics.jsonl``. They are on disk when this is answered."""

    results: list[Result]


@dataclass(frozen=True)
class GetRoutes(Request[list[Route]]):
    """Asks for the baseline's routes through a task, to say where a failed episode left them."""

    suite: str
    variant: str
    task: str


@dataclass(frozen=True)
class FinishJob(Request[Orders]):
    """The worker's job has ended, and its results are stored."""

    outcome: JobOutcome
    #: Whether the device spoiled it, so that it is worth repeating.
    device_failed: bool = False
    #: Why the worker's device is given up, if it is.
    device_retired: str | None = None
    #: What could not be written to the run folder, which ends the run.
    storage_error: str | None = None
    #: Why no model call can succeed, such as a missing key. That too ends the run.
    account_error: str | None = None
    #: Whether pytest is stopping, so that no more episodes may be asked for.
    run_stopping: bool = False
    #: Whether the worker is about to end its own process, and takes no orders.
    worker_ending: bool = False
    #: Lines for the terminal.
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class WaitForWork(Request[Orders]):
    """The worker has run all its own items. It is answered once there is work, or none can come."""


@dataclass(frozen=True)
class RelaunchEmulator(Request[None]):
    pass


@dataclass(frozen=True)
class TakeSpareDevice(Request[DeviceAddress | None]):
    pass


@dataclass(frozen=True)
class AddCost(Request[str | None]):
    """Adds to what the run has spent. The reply says why the run has to stop, if it has."""

    dollars: float


@dataclass(frozen=True)
class NameEpisode(Request[str]):
    """Makes a folder for a remote worker's episode. The reply is its path within the run."""

    suite: str
    variant: str
    task: str
    trial: int


@dataclass(frozen=True)
class StoreFiles(Request[None]):
    """A remote worker's files, by their paths within the run's ``episodes/``."""

    contents: dict[str, bytes]


class Ask(Protocol):
    """A worker's line to the controller."""

    def __call__(self, request: Request[Reply]) -> Reply: ...


_REQUESTS: dict[str, Any] = {kind.__name__: kind for kind in Request.__subclasses__()}


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _reply_adapter(request: Request[Any]) -> TypeAdapter[Any]:
    (base,) = type(request).__orig_bases__  # type: ignore[attr-defined]
    (reply,) = get_args(base)
    return _adapter(reply)


def encode_collected(collected: Collected) -> Any:
    return _adapter(Collected).dump_python(collected)


def decode_collected(data: Any) -> Collected:
    collected: Collected = _adapter(Collected).validate_python(data)
    return collected


def encode_request(request: Request[Any]) -> tuple[str, Any]:
    """Turn a request into built-in types, which can be sent to another process."""
    name = type(request).__name__
    return name, _adapter(_REQUESTS[name]).dump_python(request)


def decode_request(name: str, data: Any) -> Request[Any]:
    request: Request[Any] = _adapter(_REQUESTS[name]).validate_python(data)
    return request


def encode_reply(request: Request[Reply], reply: Reply) -> Any:
    return _reply_adapter(request).dump_python(reply)


def decode_reply(request: Request[Reply], data: Any) -> Reply:
    reply: Reply = _reply_adapter(request).validate_python(data)
    return reply
