"""Starts the run once collection is over, with xdist or without.

xdist's controller sees only node ids. So each worker tells it, over a channel of their own, what
was collected or why that cannot be run, and is then told its part. The same channel then
carries what it asks of the controller.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pytest

from ..core.errors import UsageError, describe
from . import activate
from .keys import REFUSAL, RUN, RUN_FIXTURE

if TYPE_CHECKING:
    from .run import Run

_CHANNEL = "droid_channel"


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None


def _plan(session: pytest.Session) -> list[dict[str, Any]]:
    if refusal := session.config.stash.get(REFUSAL, None):
        raise UsageError(refusal)
    if not any(RUN_FIXTURE in getattr(item, "fixturenames", ()) for item in session.items):
        return []
    run = activate(session.config)
    run.make_plan(session.items)
    return [asdict(planned) for planned in run.plan]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    channel = getattr(config, "workerinput", {}).pop(_CHANNEL, None)
    if channel is None:
        stopping = session.testsfailed and not config.option.continue_on_collection_errors
        with _refusing():
            if not stopping and _plan(session):
                config.stash[RUN].start()
        return
    try:
        channel.send(plan := _plan(session))
    except (UsageError, pytest.UsageError) as error:
        channel.send(str(error))
    else:
        if plan:
            config.stash[RUN].channel = channel


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput[_CHANNEL] = node.gateway.newchannel()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    channel = node.workerinput[_CHANNEL]
    try:
        plan = channel.receive(timeout=1)  # it was sent first, so it is here
    except channel.TimeoutError:
        return  # this worker does not have the plugin
    if isinstance(plan, str):
        raise pytest.UsageError(plan)
    if not plan:
        return
    from .run import Planned

    with _refusing():
        run = activate(node.config)
        if not run.plan:
            run.plan = [Planned(**planned) for planned in plan]
            run.start()
        brief = run.brief_for(node)
    # Not in execnet's own thread, which carries the worker's reports.
    channel.setcallback(
        lambda call: threading.Thread(
            target=_serve, args=(run, channel, *call), daemon=True
        ).start()
    )
    channel.send(brief)


def _serve(run: Run, channel: Any, service: str, arguments: tuple[Any, ...]) -> None:
    try:
        reply = run.services[service](*arguments), ""
    except Exception as error:  # the worker waits for an answer
        reply = None, f"the controller could not do {service!r}: {describe(error)}"
    with suppress(OSError):  # unless it has crashed since
        channel.send(reply)
