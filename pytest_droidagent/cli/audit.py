"""Prove that the checks of a suite's tasks can be trusted.

For each task the check must be false right after the set-up, an agent that does nothing must
fail, the known solution must pass, and the tear-down must leave later tasks unaffected.
"""

from __future__ import annotations

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..core.secrets import mask
from . import CANNOT_TELL, NO, YES
from ._device import add_device_arguments, open_device

if TYPE_CHECKING:
    from ..core.episode import Episode
    from ..runner.audit import Verdict
    from ..tasks.instance import TaskInstance, TaskSpec


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--suite",
        action="append",
        help="a suite or a module of tasks; may be repeated; "
        "default: android_world if installed, else builtin",
    )
    add("--tasks", action="append", default=[], metavar="NAMES", help="only these, with commas")
    add("--trials", type=int, default=1, metavar="N", help="instances of each task; default: 1")
    add("--seed", type=int, default=30, metavar="N", help="default: 30")
    add(
        "--states-dir",
        type=Path,
        default=Path("states"),
        metavar="DIR",
        help="the state files that judge tasks with no check; default: states",
    )
    add("--save", type=Path, metavar="FILE", help="keep the findings, for pytest's --droid-audit")
    add_device_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from ..androidworld.loading import FAMILIES
    from ..runner.audit import Audit

    if arguments.trials < 1:
        raise UsageError(f"--trials: expected a whole number from 1, got {arguments.trials}")
    if arguments.save and arguments.save.is_dir():
        raise UsageError(f"--save: {arguments.save} is a folder; name a file")
    specs = _select(arguments)
    upstream, console = any(spec.suite in FAMILIES for spec in specs), Console(stderr=True)
    if upstream:  # its checks warn whenever they give 0, as half of them have to here
        logging.getLogger("absl").setLevel(logging.ERROR)
    with (
        open_device(arguments, upstream=upstream) as manager,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        bar = progress.add_task("", total=2 * len(specs))
        simulated = manager.ready().info.kind == "simulated"
        verdicts = Audit(
            manager.ready,
            arguments.seed,
            arguments.trials,
            partial(_judge, arguments.states_dir),
            lambda spec: progress.update(bar, advance=1, description=spec.name),
        ).run(specs)
    print(_describe(verdicts, " on the simulated phone" * simulated))
    if arguments.save:
        _save(verdicts, arguments)
    if any(verdict.findings for verdict in verdicts):
        return NO
    if any(verdict.error for verdict in verdicts) or all(verdict.skipped for verdict in verdicts):
        return CANNOT_TELL
    return YES


def _select(arguments: argparse.Namespace) -> list[TaskSpec]:
    from ..runner import suites

    specs = suites.load(arguments.suite or [suites.default_suite()])
    names = " ".join(arguments.tasks).replace(",", " ").split()
    suites.check_names(names, specs, "--tasks")
    return [spec for spec in specs if spec.name in names or not names]


def _judge(folder: Path, task: TaskInstance, episode: Episode) -> float | None:
    from ..states.location import state_file
    from ..states.matching import match
    from ..states.reading import read_states

    if not (path := state_file(folder, episode.suite, episode.task)).is_file():
        return None
    episode.packages = task.device.packages()
    return float(match(read_states(path), episode).verdict == "match")


def _describe(verdicts: list[Verdict], where: str) -> str:
    from ..runner.audit import RULES

    audited = [verdict for verdict in verdicts if not (verdict.skipped or verdict.error)]
    width = max(4, *(len(verdict.spec.name) for verdict in verdicts)) + 2

    def row(name: str, *cells: str) -> str:
        return (name.ljust(width) + "".join(cell.ljust(10) for cell in cells)).rstrip()

    lines = [row("task", *RULES)]
    for verdict in verdicts:
        cells = dict.fromkeys(verdict.tried, "ok") | dict.fromkeys(verdict.findings, "FAIL")
        shown = [cells.get(rule, "-") for rule in RULES]
        if verdict not in audited:
            shown = [f"error: {verdict.error}" if verdict.error else f"skipped: {verdict.skipped}"]
        lines.append(row(verdict.spec.name, *shown))
    findings = [
        f"{verdict.spec.name}, {rule}: {verdict.findings[rule]}"
        for verdict in verdicts
        for rule in RULES
        if rule in verdict.findings
    ]
    others = {
        "with no known solution": sum(not ("solution" in v.tried or v.findings) for v in audited),
        "skipped": sum(bool(v.skipped) for v in verdicts),
        "cut short by the device": sum(bool(v.error) for v in verdicts),
    }
    total = (
        f"{len(audited)} audited{where}, {sum(bool(v.findings) for v in verdicts)} with findings"
    )
    total += "".join(f", {count} {what}" for what, count in others.items() if count)
    return mask("\n".join([*lines, *[""] * bool(findings), *findings, "", total]))


def _save(verdicts: list[Verdict], arguments: argparse.Namespace) -> None:
    from ..storage.audits import AuditedTask, SavedAudit

    tasks = [
        AuditedTask(
            suite=verdict.spec.suite,
            task=verdict.spec.name,
            findings={str(rule): text for rule, text in verdict.findings.items()},
            idle_passes=verdict.idle_passes,
            skipped=verdict.skipped or verdict.error,
        )
        for verdict in verdicts
    ]
    SavedAudit(seed=arguments.seed, trials=arguments.trials, tasks=tasks).write(arguments.save)
