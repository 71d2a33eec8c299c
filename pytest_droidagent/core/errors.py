"""The kinds of trouble, which stay apart: usage, the harness's errors, the agent's mistakes."""

from collections.abc import Iterable


class DroidError(Exception):
    """The root of this package's exceptions."""


class UsageError(DroidError):
    """A bad option or file."""


class HarnessError(DroidError):
    """Something other than the agent broke. The episode is left out of every score."""


class DeviceError(HarnessError):
    """The device could not be reached, or did not do as it was told."""


class TaskError(HarnessError):
    """A task's own code raised."""


class ModelError(HarnessError):
    """The model service was down or refused the call."""


class TaskUnavailable(DroidError):
    """The task cannot be played here, so it is skipped."""


class InvalidAction(DroidError, ValueError):
    """An action that is malformed, or cannot be done on this screen. It costs a step."""


class HierarchyError(DroidError, ValueError):
    """A screen dump that holds no usable tree."""


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an "unknown name" message; empty if nothing is close."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in known}
    close = [spellings[match] for match in get_close_matches(name.lower(), spellings)]
    return f" Did you mean {' or '.join(close)}?" if close else ""
