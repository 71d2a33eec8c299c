"""Starts the run once collection is over: in one process, or as xdist's controller or worker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pytest

from ..core.errors import UsageError
from ..core.words import listed
from ..models import service
from ..runner import checks, sources
from ..runner.controller import Controller
from ..runner.messages import Ask, Collected, decode_collected, encode_collected
from ..runner.plan import PlannedItem, settings_of
from ..runner.states import Learning, has_no_check
from ..runner.worker import Worker
from . import channels, collection, definitions, ini_file, internals, since, terminal
from .collection import CASE
from .controller import ControllerPlugin, XdistPlugin
from .names import STATES_FIXTURE, asks_for
from .options import (
    EMPTY_SHARD,
    HAS_RUN_FOLDER,
    asks_for_judgement,
    is_dry_run,
    lists_fixtures,
    refusal_of,
    values_of,
)
from .project import Project
from .worker import WorkerPlugin


def start_alone(session: pytest.Session) -> None:
    """Make this process both the controller and its only worker."""
    config = session.config
    if session.testsfailed and not config.option.continue_on_collection_errors:
        return
    if lists_fixtures(config):
        return
    ini_file.check(config)
    plan = _make_plan(session)
    if is_dry_run(config):
        _show_header(config, plan)
        return
    collected = Collected(plan, is_empty_shard=EMPTY_SHARD in config.stash)
    # The worker's checks come first, since they are quick. It asks nothing until a test runs.
    _start_worker(session, plan, lambda request: controller.answer(0, request))
    controller: Controller = _new_controller(config, collected, remote=[False])
    _start_controller(config, controller, lambda: bool(session.shouldfail or session.shouldstop))


def start_xdist_worker(session: pytest.Session, lines: channels.Channels) -> None:
    """Check the plan and send it to the controller, which raises a refusal for all."""
    try:
        plan = _make_plan(session)
        if is_dry_run(session.config):
            collected = Collected()
        else:
            _start_worker(session, plan, channels.LineToController(lines.requests))
            collected = Collected(plan, is_empty_shard=EMPTY_SHARD in session.config.stash)
        if lines.has_started:  # a large plan would only take the controller's memory
            collected = Collected()
    except (UsageError, pytest.UsageError) as error:
        collected = Collected(refusal=str(error))
    lines.collected.send(encode_collected(collected))


def start_xdist_controller(config: pytest.Config, message: Any) -> None:
    """Start the run with a worker's plan, unless an earlier worker's has started it."""
    if channels.ANSWER not in config.stash:
        ini_file.check(config)
    collected = decode_collected(message)
    if collected.refusal:
        raise UsageError(collected.refusal)
    if not (collected.plan or collected.is_empty_shard) or channels.ANSWER in config.stash:
        return
    plays_each_twice = config.option.dist == "each" and len(internals.are_remote(config)) > 1
    if plays_each_twice and asks_for_judgement(config):
        raise UsageError("--dist each plays every instance on every worker; use --droid-trials")
    collection.make_project_importable(config)
    _declare_secrets(config)
    controller = _new_controller(config, collected, internals.are_remote(config))
    plugin = _start_controller(config, controller, partial(internals.xdist_is_stopping, config))
    config.pluginmanager.register(XdistPlugin(config, controller, plugin.durations))
    config.stash[channels.ANSWER] = controller.answer


def _make_plan(session: pytest.Session) -> list[PlannedItem]:
    refusal = refusal_of(session.config)
    if refusal:
        raise UsageError(refusal)
    collection.make_project_importable(session.config)
    return collection.plan_of(session.items)


def _declare_secrets(config: pytest.Config) -> None:
    values = values_of(config)
    checks.declare_secrets(values, Project(config).secrets())
    service.variables(values.working_folder, values.root)  # reading the keys declares them


def _start_worker(session: pytest.Session, plan: Sequence[PlannedItem], ask: Ask) -> None:
    config = session.config
    _declare_secrets(config)
    project = Project(config)
    worker = Worker(project.values, plan, ask, project.prepare_device, _learning(config))
    config.add_cleanup(worker.close)
    worker.check()
    definitions.note_on(config, session.items)
    for item in session.items:  # so that a damaged state file is refused before any episode
        case = item.stash.get(CASE, None)
        if case and (asks_for(item, STATES_FIXTURE) or has_no_check(case.spec)):
            worker.engine.states.states_of(case.spec)
    config.pluginmanager.register(WorkerPlugin(session, worker))


def _learning(config: pytest.Config) -> Learning:
    """Read syrupy's options, which say what state files to learn."""
    if config.getoption("update_snapshots", False):
        return "all"
    if config.getoption("update_new_snapshots_only", False):
        return "new"
    return "none"


def _new_controller(
    config: pytest.Config, collected: Collected, remote: Sequence[bool]
) -> Controller:
    """Make the controller, which with ``--droid-since`` first tries the tasks on a recording."""
    _show_header(config, collected.plan)
    with since.replaying(config) as replay:
        controller = Controller(values_of(config), collected, remote, replay)
    if controller.summary.since:  # said now, in case the touched tasks find no device or no key
        terminal.write_since(config, controller.summary.since)
    return controller


def _start_controller(
    config: pytest.Config, controller: Controller, is_stopping: Callable[[], bool]
) -> ControllerPlugin:
    config.add_cleanup(controller.close)
    controller.start(is_stopping, stops_at_failures=bool(config.option.maxfail))
    if controller.folder:
        config.stash[HAS_RUN_FOLDER] = True
    gate = controller.gate
    if gate.baseline:
        terminal.add_to_header(config, f"{gate.rules.mode} gate against {gate.baseline.source}")
    if gate.forecast:  # it speaks of money, so -q does not hide it
        terminal.write_line(config, f"droidagent: {gate.forecast}")
    if controller.choice.text:
        terminal.add_to_header(config, controller.choice.text)
    plugin = ControllerPlugin(config, controller)
    config.pluginmanager.register(plugin)
    return plugin


def _show_header(config: pytest.Config, plan: Sequence[PlannedItem]) -> None:
    settings = settings_of(values_of(config), {item.agent for item in plan})
    terminal.add_to_header(config, terminal.describe_settings(settings))
    recording = sources.recording_of(values_of(config))
    if recording and recording.errored:
        errored = listed([f"{each.task}-{each.trial}" for each in recording.errored], 5)
        terminal.add_to_header(config, f"left out, as they errored in the recording: {errored}")
