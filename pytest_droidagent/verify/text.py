"""Verdicts and their statistics as plain text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.words import listed
from . import statistics
from .statistics import Outcome, Spread
from .verdicts import StepVerdict, Verdicts

MAX_LISTED = 20


def headline(step: StepVerdict) -> str:
    """Return one line with a step's number, its action and the reason for its verdict."""
    return f"step {step.step}, {step.action[:200]}: {step.reason}"


def explain(verdicts: Verdicts, folder: Path) -> Iterator[str]:
    """Yield lines with the first suspect step in full, and the numbers of the others."""
    if verdicts.rejected:
        first, *later = verdicts.rejected
        yield f"first suspect: {headline(first)}"
        if first.description:
            yield f"target:        {first.description}"
        if first.lenses:
            yield f"lenses:        {folder / first.lenses[0]}, {Path(first.lenses[1]).name}"
        if later:
            yield f"also suspect:  {_step_numbers(later)}"
    elif not verdicts.model:
        yield "no loop found"
    elif not verdicts.error:
        yield f"no suspect step among the {len(verdicts.steps)} checked"
    undecided = verdicts.undecided
    if undecided:
        yield f"undecided:     {_step_numbers(undecided)}; the first: {undecided[0].reason}"


def _step_numbers(steps: Sequence[StepVerdict]) -> str:
    numbers = [f"{step.step} (loop)" if step.loop else str(step.step) for step in steps]
    noun = "steps" if len(steps) > 1 else "step"
    return f"{noun} {listed(numbers, MAX_LISTED)}"


def table(repeats: Sequence[Sequence[Outcome]], title: str) -> Iterator[str]:
    """Yield the lines of a table of the verifier's figures.

    Beside them stand those of accepting everything, which looks good on most data sets.
    """
    yield _table_caption(repeats)
    yield f"{'':24}{title:>16}  accept everything"
    all_accepted = statistics.accept_everything(repeats[0])
    for figures_of, digits in ((statistics.counts, 1), (statistics.rates, 2)):
        ours = statistics.over_repeats([figures_of(outcomes) for outcomes in repeats])
        trivial = statistics.over_repeats([figures_of(all_accepted)])
        for name in ours:
            our_cell = _cell(ours[name], digits, with_deviation=len(repeats) > 1)
            trivial_cell = _cell(trivial[name], digits, with_deviation=False)
            yield f"{name:24}{our_cell:>16}  {trivial_cell:>17}"


def _table_caption(repeats: Sequence[Sequence[Outcome]]) -> str:
    labels = [outcome.label for outcome in repeats[0]]
    right = labels.count("right")
    caption = (
        f"{len(labels)} labelled steps: {right} right, {len(labels) - right} wrong "
        f"({labels.count('loop')} of them loops)."
    )
    if len(repeats) > 1:
        caption += f" Mean and standard deviation of {len(repeats)} repeats."
    return caption


def _cell(spread: Spread | None, digits: int, with_deviation: bool) -> str:
    if spread is None:
        return "-"
    if with_deviation:
        return f"{spread.mean:.{digits}f} +/- {spread.deviation:.{digits}f}"
    return f"{spread.mean:.{digits}f}"
