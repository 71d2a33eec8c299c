"""One pass of a worker through a test, and the episodes that the test plays in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ..core.episode import Episode, Key
from ..core.errors import DeviceError, HarnessError
from ..core.files import write_bytes
from ..core.screen import Screen
from ..storage.episodes import EpisodeWriter
from ..storage.recording import Recording
from ..storage.run import RunFolder
from ..tasks.instance import TaskSpec


class StorageError(HarnessError):
    """The run folder cannot be written, as when its disk is full."""


@contextmanager
def storing() -> Iterator[None]:
    """Turn a failure to write into a ``StorageError``, which is nobody's fault in the episode."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write to the run folder: {error.strerror or error}") from None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Case:
    """The instance of a task that a test plays."""

    spec: TaskSpec
    trial: int
    #: The budget that replaces the task's own.
    max_steps: int | None = None
    variant: str = ""
    #: From 1 for the gate's reruns.
    rerun: int = 0
    #: If set, the instance is played on this recording's screens, and on no device.
    recording: Recording | None = None
    #: Digests of how the task and the test are defined, for the results.
    definitions: dict[str, str] = field(default_factory=dict, compare=False)
    #: From 2 for the gate's further rounds.
    round: int = 0

    @property
    def is_extra(self) -> bool:
        """Whether the gate asked for it, so that it is not the item's own trial."""
        return bool(self.rerun or self.round)

    @property
    def id(self) -> str:
        return f"{self.spec.name}-{self.trial}"

    @property
    def key(self) -> Key:
        return Key(self.spec.suite, self.variant, self.spec.name, self.trial)


@dataclass
class Attempt:
    """Labels and stores the episodes of one job, and remembers what went wrong around them."""

    #: ``None`` for a test that asks for the device alone.
    case: Case | None = None
    #: Where its episodes are stored. The audit stores none.
    folder: RunFolder | None = None
    nodeid: str = ""
    #: The command that plays the same instance again.
    command: str = ""
    #: The name of the agent that the test takes from us, and the agent once it is made.
    agent_name: str | None = ""
    named_agent: object = None
    #: Whether the test compares its episodes with the task's essential states, and how each fared.
    compares_states: bool = False
    state_records: dict[Episode, dict[str, Any]] = field(default_factory=dict)
    #: What went wrong around the agent. It is kept here since the test may swallow the exception.
    device_error: DeviceError | None = None
    storage_error: StorageError | None = None
    episodes: list[Episode] = field(default_factory=list)
    _writers: dict[Episode, EpisodeWriter] = field(default_factory=dict)

    def add(self, episode: Episode, agent: object) -> None:
        """Label an episode with what produced it, and give it a folder."""
        episode.variant = self.case.variant if self.case else ""
        if self.episodes:
            episode.variant += f" #{len(self.episodes) + 1}"
        if agent is None or agent is self.named_agent:
            episode.agent = self.agent_name or ""
        else:
            episode.agent = getattr(agent, "__qualname__", type(agent).__qualname__)
        episode.command = self.command
        if self.folder:
            with self.storing():
                self._writers[episode] = EpisodeWriter(self.folder.new_episode(episode.key))
        self.episodes.append(episode)

    def store_screen(self, episode: Episode, screen: Screen) -> Screen:
        """Store a screen as it is seen, and give a copy that holds no pixels."""
        if episode not in self._writers:
            return screen
        with self.storing():
            return self._writers[episode].keep(screen)

    def store_episode(self, episode: Episode) -> None:
        if episode in self._writers:
            with self.storing():
                self._writers[episode].write(episode)

    def store_log(self, episode: Episode, name: str, text: str) -> None:
        if episode in self._writers:
            with self.storing():
                write_bytes(self._writers[episode].folder / name, text.encode())

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Raise and remember a failure to write to the run folder."""
        try:
            with storing():
                yield
        except StorageError as error:
            self.storage_error = self.storage_error or error
            raise
