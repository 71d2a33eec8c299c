"""What the controller does once no more will be played."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.errors import UsageError
from ..core.words import listed, plural
from ..gate import wording
from ..gate.verdict import Verdict
from ..storage.run import RunFolder
from . import options, state_updates
from .attempt import now
from .controller import Controller


@dataclass
class Closing:
    """What there is to tell of a run's end."""

    verdict: Verdict | None = None
    state_lines: list[str] = field(default_factory=list)
    baseline_text: str = ""
    #: Whether the run fails, even if none of its items did.
    failed: bool = False


def close_run(
    controller: Controller,
    folder: RunFolder,
    *,
    interrupted: bool,
    states_updated: bool,
    failed_items: Sequence[str] = (),
) -> Closing:
    """Write the state files, save the baseline and give the verdict.

    The baseline follows the state files, since it holds a digest of each. The verdict comes last,
    so that it knows of all that fails the run. ``failed_items`` are the node ids of the red tests.
    """
    closing = Closing()
    summary = controller.summary
    results = controller.results
    summary.finished = now()
    summary.stopped = controller.spending.add(0)
    if interrupted and not summary.stopped:
        summary.stopped = "it was interrupted"
    summary.stopped = summary.stopped or controller.gate.unfinished(results)
    summary.count(results)

    update = state_updates.write_learned(controller.values, folder, results)
    closing.state_lines = update.lines
    closing.failed = update.failed
    if controller.values[options.STATES_PRUNE]:
        closing.state_lines += state_updates.prune(controller.values, summary.settings.suites)

    failures = []
    if failed_items:
        failures.append(f"{plural(len(failed_items), 'test')} failed: {listed(failed_items, 3)}.")
    if update.failed:
        failures.append("A state file could not be updated.")

    gate = controller.gate
    if gate.target:
        try:
            closing.baseline_text = gate.save(
                gate.target, folder.path, results, states_updated=states_updated
            )
        except UsageError as error:
            closing.baseline_text = f"{gate.shown(gate.target)} was not written: {error}"
            closing.failed = True
            failures.append("The baseline was not written.")

    closing.verdict = gate.verdict(folder.path, results, failures)
    if closing.verdict and closing.verdict.verdict != "pass":
        closing.failed = True
    if closing.verdict and gate.extends:
        try:
            closing.baseline_text = gate.extend(folder.path, results, closing.verdict)
        except UsageError as error:
            closing.baseline_text = f"{gate.shown(gate.extends)} was not extended: {error}"
            closing.failed = True
            if closing.verdict.verdict == "pass":  # a red job is never headed "PASS"
                closing.verdict = gate.verdict(folder.path, results, [closing.baseline_text])
    if closing.verdict:
        wording.write_step_summary(closing.verdict)
        summary.gate = closing.verdict.to_dict()
    return closing
