"""Prove that the checks of a suite's tasks can be trusted.

For each task the check must be false right after the set-up, an agent that does nothing must
fail, the known solution must pass, and the tear-down must leave later tasks unaffected.
An option that is not given comes from the project's ini file, as in a pytest run.
"""

from __future__ import annotations

import argparse
import logging
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..core.secrets import mask
from ..runner import options
from ..runner.option import OptionValues
from . import CANNOT_TELL, NO, YES
from ._device import add_device_arguments
from ._options import add_options, values_of

if TYPE_CHECKING:
    from ..plugin.project import Project
    from ..runner.audit import TaskAudit
    from ..runner.devices import DeviceManager
    from ..tasks.instance import TaskSpec


def configure(parser: argparse.ArgumentParser) -> None:
    shared = options.SUITE, options.TASKS, options.TRIALS, options.SEED, options.STATES_DIR
    add_options(parser, shared)
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="Keep the findings, for pytest's --droid-audit."
    )
    add_device_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..plugin.project import run_in_project

    if arguments.save and arguments.save.is_dir():
        raise UsageError(f"--save: {arguments.save} is a folder; name a file")
    return run_in_project(partial(_audit_project, arguments))


def _audit_project(arguments: argparse.Namespace, project: Project) -> int:
    from ..androidworld.loading import FAMILIES
    from ..runner import checks, importing, sources

    values = values_of(arguments, project.values)
    importing.make_importable(values.root)
    checks.declare_secrets(project.values, project.secrets())
    specs = _select(values)
    upstream = any(spec.suite in FAMILIES for spec in specs)
    if upstream:  # its checks warn whenever they give 0, as half of them have to here
        logging.getLogger("absl").setLevel(logging.ERROR)
    preparation = sources.preparation_of(values, project.prepare_device)
    preparation = replace(preparation, upstream=upstream)
    with sources.open_device(sources.request_of(values), preparation) as manager:
        is_simulated = manager.ready().info.kind == "simulated"
        audits = _audit(values, manager, specs)

    print(mask(_describe(audits, is_simulated)))
    if arguments.save:
        _save(audits, values, arguments.save)
    if any(audit.findings for audit in audits):
        return NO
    if any(audit.error for audit in audits) or all(audit.skipped for audit in audits):
        return CANNOT_TELL
    return YES


def _select(values: OptionValues) -> list[TaskSpec]:
    from ..runner import suites

    specs = suites.load(suites.selected(values))
    names = values[options.TASKS]
    # The ini file's tasks are those of its own suite.
    if values.is_typed(options.SUITE) and not values.is_typed(options.TASKS):
        names = ()
    suites.check_names(names, specs, values.spelling_of(options.TASKS))
    return [spec for spec in specs if spec.name in names or not names]


def _audit(values: OptionValues, manager: DeviceManager, specs: list[TaskSpec]) -> list[TaskAudit]:
    """Audit the tasks, with a progress bar on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    from ..runner.audit import Audit
    from ..runner.episode import Engine
    from ..runner.idle_passes import IdlePasses
    from ..runner.metering import Metering
    from ..runner.plan import settings_of
    from ..runner.states import StateJudge, has_no_check

    console = Console(stderr=True)
    with (
        closing(Metering(values)) as metering,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        settings = settings_of(values, agent_names=())
        engine = Engine(
            values, settings, lambda: manager, metering, StateJudge(values), IdlePasses()
        )
        for spec in filter(has_no_check, specs):  # a damaged state file is bad input
            engine.states.states_of(spec)
        bar = progress.add_task("", total=2 * len(specs))

        def advance(spec: TaskSpec) -> None:
            progress.update(bar, advance=1, description=spec.name)

        return Audit(engine, settings.trials, advance).run(specs)


def _describe(audits: list[TaskAudit], is_simulated: bool) -> str:
    """Give the table of tasks, then the findings, then the totals."""
    from ..runner.audit import RULES

    width = max(len("task"), *(len(audit.spec.name) for audit in audits)) + 2

    def row(name: str, *cells: str) -> str:
        return (name.ljust(width) + "".join(cell.ljust(10) for cell in cells)).rstrip()

    table = [row("task", *RULES)]
    findings = []
    for audit in audits:
        name = audit.spec.name
        marks = dict.fromkeys(audit.tried, "ok") | dict.fromkeys(audit.findings, "FAIL")
        if audit.error:
            table.append(row(name, f"error: {audit.error}"))
        elif audit.skipped:
            table.append(row(name, f"skipped: {audit.skipped}"))
        else:
            table.append(row(name, *(marks.get(rule, "-") for rule in RULES)))
        for rule in RULES:
            if rule in audit.findings:
                findings.append(f"{name}, {rule}: {audit.findings[rule]}")
    paragraphs = [table, findings, [_totals(audits, is_simulated)]]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _totals(audits: list[TaskAudit], is_simulated: bool) -> str:
    audited = [audit for audit in audits if not (audit.skipped or audit.error)]
    where = " on the simulated phone" if is_simulated else ""
    with_findings = [audit for audit in audits if audit.findings]
    parts = [f"{len(audited)} audited{where}", f"{len(with_findings)} with findings"]
    others = {
        "with no known solution": [
            audit for audit in audited if "solution" not in audit.tried and not audit.findings
        ],
        "skipped": [audit for audit in audits if audit.skipped],
        "cut short by the device": [audit for audit in audits if audit.error],
    }
    parts += [f"{len(group)} {what}" for what, group in others.items() if group]
    return ", ".join(parts)


def _save(audits: list[TaskAudit], values: OptionValues, path: Path) -> None:
    from ..storage.audits import AuditedTask, SavedAudit

    tasks = [
        AuditedTask(
            suite=audit.spec.suite,
            task=audit.spec.name,
            findings={str(rule): text for rule, text in audit.findings.items()},
            idle_passes=audit.idle_passes,
            skipped=audit.skipped or audit.error,
        )
        for audit in audits
    ]
    SavedAudit(seed=values[options.SEED], trials=values[options.TRIALS], tasks=tasks).write(path)
