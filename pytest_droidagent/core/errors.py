"""The exceptions for bad usage, for the harness's errors and for the agent's mistakes."""

import reprlib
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


class ModelAccountError(ModelError):
    """There is no key, the key is refused, or the credit is used up. Every task would meet it."""


class TaskUnavailable(DroidError):
    """The task cannot be played here, so it is skipped."""


class InvalidAction(DroidError, ValueError):
    """An action that is malformed, or cannot be done on this screen. It costs a step."""


class HierarchyError(DroidError, ValueError):
    """A screen dump that holds no usable tree."""


def describe(error: BaseException) -> str:
    """Return an exception's type and message, even if the message cannot be printed."""
    try:
        message = str(error)
    except Exception:  # It may be an agent's exception, with anything in it.
        message = "<a message that cannot be printed>"
    name = type(error).__name__
    return f"{name}: {message}" if message else name


def short_repr(value: object) -> str:
    """Return a short ``repr`` of any value, for a message that is shown and stored."""
    try:
        text = reprlib.repr(value)
    except ValueError:  # It is, or it holds, a number with more digits than Python prints.
        return f"<{type(value).__name__} too large to print>"
    return text.encode(errors="backslashreplace").decode()


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence to append to an "unknown name" message; empty if no name is close."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in known}
    close = [spellings[match] for match in get_close_matches(name.lower(), spellings)]
    return f" Did you mean {' or '.join(close)}?" if close else ""
