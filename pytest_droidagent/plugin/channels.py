"""The two lines between xdist's controller and each of its workers.

xdist's controller sees only node ids. So on the first line a worker says what it has collected,
or why that cannot be run. The second carries its requests, and the controller's answers.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from ..core.errors import HarnessError, describe
from . import internals

if TYPE_CHECKING:
    from ..runner.messages import Reply, Request

_KEY = "droid_channels"
#: On the controller, once the run has started: answers the worker in a slot.
ANSWER: pytest.StashKey[Callable[[int, Request[Any]], Any]] = pytest.StashKey()


class Channels(NamedTuple):
    collected: Any
    requests: Any
    #: Whether the run has its plan already, as it has when a crashed worker is replaced.
    has_started: bool


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    channels = Channels(
        node.gateway.newchannel(), node.gateway.newchannel(), ANSWER in node.config.stash
    )
    node.workerinput[_KEY] = tuple(channels)

    def on_request(message: tuple[int, str, Any]) -> None:
        # Not in execnet's own thread, which carries the worker's reports.
        arguments = node, channels.requests, *message
        threading.Thread(target=_answer, args=arguments, daemon=True).start()

    channels.requests.setcallback(on_request)


def _answer(node: Any, channel: Any, number: int, name: str, data: Any) -> None:
    from ..runner.messages import decode_request, encode_reply

    reply = None
    failure = None
    try:
        request = decode_request(name, data)
        answer = node.config.stash[ANSWER]
        reply = encode_reply(request, answer(internals.slot_of(node), request))
    except Exception as error:  # the worker waits for an answer
        failure = f"the controller could not answer {name}: {describe(error)}"
    with suppress(OSError):  # the worker may have crashed since
        channel.send(_sendable((number, reply, failure)))


def _sendable(data: Any) -> Any:
    """Escape the lone surrogates in plain data, such as half an emoji, which execnet refuses."""
    if isinstance(data, str):
        return data.encode(errors="backslashreplace").decode()
    if isinstance(data, dict):
        return {_sendable(key): _sendable(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_sendable(value) for value in data]
    if isinstance(data, tuple):
        return tuple(_sendable(value) for value in data)
    return data


def receive_collected(node: Any) -> Any:
    """Give what a worker has collected, or ``None`` if none of its items is ours."""
    channel = Channels(*node.workerinput[_KEY]).collected
    try:
        return channel.receive(timeout=1)  # it was sent before xdist's own message
    except channel.TimeoutError:
        return None  # this worker does not have the plugin


def take_workers_ends(config: pytest.Config) -> Channels | None:
    """Give this worker's ends of the lines, or ``None`` in any other process."""
    ends = getattr(config, "workerinput", {}).pop(_KEY, None)
    return Channels(*ends) if ends else None


class LineToController:
    """Sends a worker's requests, one at a time, from any of its threads."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def __call__(self, request: Request[Reply]) -> Reply:
        from ..runner.messages import decode_reply, encode_request

        with self._lock:
            number = next(self._numbers)
            try:
                self._channel.send(_sendable((number, *encode_request(request))))
                answered, reply, failure = self._channel.receive()
                while answered != number:  # a timeout had interrupted the request before
                    answered, reply, failure = self._channel.receive()
            except (OSError, EOFError):
                raise HarnessError("the controller is gone") from None
        if failure:
            raise HarnessError(failure)
        return decode_reply(request, reply)
