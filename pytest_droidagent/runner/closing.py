"""What the controller does once no more will be played."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.errors import UsageError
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
    """Write the state files, give the verdict and save the baseline.

    The baseline comes last, since it holds a digest of each state file.
    """
    closing = Closing()
    summary = controller.summary
    results = controller.results
    summary.finished = now()
    summary.stopped = controller.spending.add(0)
    if interrupted and not summary.stopped:
        summary.stopped = "it was interrupted"
    summary.count(results)

    update = state_updates.write_learned(controller.values, folder, results)
    closing.state_lines = update.lines
    closing.failed = update.failed
    if controller.values[options.STATES_PRUNE]:
        closing.state_lines += state_updates.prune(controller.values, summary.settings.suites)

    gate = controller.gate
    closing.verdict = gate.verdict(folder.path, results)
    if closing.verdict and closing.verdict.verdict != "pass":
        closing.failed = True

    if gate.target:
        try:
            closing.baseline_text = gate.save(
                gate.target, folder.path, results, states_updated=states_updated
            )
        except UsageError as error:
            closing.baseline_text = f"{gate.shown(gate.target)} was not written: {error}"
            closing.failed = True
    return closing
