"""What the runner knows of a task, whoever wrote it: a suite's entry, and one trial of it."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..core.errors import DroidError, HarnessError, TaskError, TaskUnavailable, describe
from ..devices import apps, ordinary
from . import waiting

if TYPE_CHECKING:
    from ..devices.device import Device
    from .task import Move


@dataclass(frozen=True)
class TaskSpec:
    """A task as it is collected, with no device at hand."""

    name: str
    suite: str
    #: The class that defines it, and the kind of instance that runs such a class.
    source: Any
    runner: type[TaskInstance]
    max_steps: int
    apps: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    difficulty: str | None = None
    optimal_steps: int | None = None

    @property
    def keywords(self) -> set[str]:
        """The words by which ``-k`` selects the task."""
        words = {*self.apps, *self.tags, self.difficulty or ""} - {""}
        return words | {word.replace(" ", "_") for word in words}

    def instance(self, device: Device, seed: int, trial: int) -> TaskInstance:
        """One trial of the task on a device, not yet set up."""
        return self.runner(self, device, seed, trial)


def instance_seed(seed: int, name: str, trial: int) -> int:
    """The seed of one trial of a task, as android_world derives it."""
    return int(hashlib.sha256(f"{seed}_{name}_{trial}".encode()).hexdigest(), 16) % 2**32


class TaskInstance(ABC):
    """One trial of a task on one device. ``goal`` and ``params`` are known once it is set up."""

    #: Whether an android_world agent goes to the home screen as it resets.
    starts_at_home = False

    def __init__(self, spec: TaskSpec, device: Device, seed: int, trial: int) -> None:
        self.spec = spec
        self.device = device
        self.seed = seed
        self.trial = trial
        self.name = spec.name
        self.max_steps = spec.max_steps
        self.goal = ""
        self.params: dict[str, Any] = {}
        #: The packages that the simulated phone shows for this trial only.
        self._unhidden: list[str] = []

    @abstractmethod
    def setup(self) -> None:
        """Make the starting state, and fill in ``goal`` and ``params``."""

    @abstractmethod
    def check(self, answer: str | None) -> float | None:
        """The reward; ``None`` for a task that has no check of its own."""

    @abstractmethod
    def teardown(self) -> None:
        """Undo the set-up, even one that did not finish."""

    @abstractmethod
    def solution(self) -> Iterable[Move] | None:
        """The moves that solve this instance, if they are known."""

    def finished(self) -> bool:
        """Whether the task itself ends the episode; asked after each turn."""
        return False

    def notes(self, answer: str | None) -> list[str]:
        """What a reader needs to know in order to understand the check's verdict."""
        return []

    def require_apps(self) -> None:
        """Raise if the device lacks one of the task's apps. The simulated phone skips the task."""
        known = [app for app in self.spec.apps if apps.package_of(app)]
        if not known:
            return
        installed = self.device.packages()
        missing = [app for app in known if apps.package_of(app) not in installed]
        if not missing:
            return
        if self.device.info.kind == "simulated":
            self._unhide(missing)
            return
        raise TaskError(
            f"{self.name} needs the app {', '.join(missing)}, "
            f"which {self.device.serial} does not have. "
            "`droidagent setup` installs android_world's apps, "
            "`droidagent setup --suite builtin --apk FILE` the built-in suite's, "
            "and --droid-apk your own."
        )

    def _unhide(self, names: list[str]) -> None:
        """Have the simulated phone show these apps. Raises ``TaskUnavailable`` if it lacks one.

        It hides some of its apps from tasks that do not name them, whose screens thus stay the same
        when it gains an app.
        """
        packages = {name: str(apps.package_of(name)) for name in names}
        absent = [
            name
            for name, package in packages.items()
            if not self.device.shell(f"pm path {package}").startswith("package:")
        ]
        if absent:
            raise TaskUnavailable(f"the simulated phone does not have the app {', '.join(absent)}")
        for package in packages.values():
            self._unhidden.append(package)
            self.device.shell(f"pm unhide {package}", check=True)

    def _undo(self) -> None:
        """Tear the task down, and hide the apps that were shown for it."""
        try:
            self.teardown()
        finally:
            while self._unhidden:
                self.device.shell(f"pm hide {self._unhidden.pop()}")  # the task may have removed it

    @contextmanager
    def active(self) -> Iterator[None]:
        """Set the task up, and tear it down whatever happens."""
        self.require_apps()
        try:
            self.setup()
            yield
        except BaseException as first:
            try:
                self._undo()
            except HarnessError as second:
                first.add_note(f"The tear-down then failed too: {second}")
            raise
        self._undo()

    @contextmanager
    def checking(self, *, wait: bool = True) -> Iterator[None]:
        """Run a check: once late state is stored, and on no screen whose tree was not read."""
        device = self.device
        if wait:
            waiting.wait_for_storing(device)
        with ExitStack() as stack:
            # An agent that cuts the forwarder's network must not turn its failure into an error.
            if device.observer.method == "forwarder" and ordinary.is_offline(device):
                stack.enter_context(device.ui_automation_released())
            stack.enter_context(device.requiring_trees())
            stack.enter_context(self.own_code("the check"))
            yield

    @contextmanager
    def own_code(self, what: str) -> Iterator[None]:
        """Turn what the task's code raises into a ``TaskError``, which is no agent's failure."""
        try:
            yield
        except (HarnessError, TaskUnavailable):
            raise
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, DroidError) else describe(error)
            raise TaskError(f"{what} of {self.name} on {self.device.serial}: {cause}") from error

    def reward(self, value: Any) -> float:
        """What a check returned, as a number from 0 to 1."""
        if value is None or isinstance(value, str | bytes) or not 0 <= float(value) <= 1:
            raise TaskError(
                f"the check of {self.name} gave {value!r}; expected a bool, or a number from 0 to 1"
            )
        return float(value)

    def __repr__(self) -> str:
        return f"<Task {self.name}-{self.trial}>"
