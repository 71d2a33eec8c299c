"""Verdicts and their statistics as plain text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.words import listed
from . import statistics
from .statistics import Outcome, Spread
from .verdicts import StepVerdict, Verdicts

MAX_LISTED = 20


def headline(step: StepVerdict) -> str:
    return f"step {step.step}, {step.action[:200]}: {step.reason}"


def explain(verdicts: Verdicts, folder: Path) -> Iterator[str]:
    """The first suspect step in full, and the numbers of the others."""
    if first := verdicts.first_suspect:
        yield f"first suspect: {headline(first)}"
        if first.description:
            yield f"target:        {first.description}"
        if first.lenses:
            yield f"lenses:        {folder / first.lenses[0]}, {Path(first.lenses[1]).name}"
        if later := verdicts.rejected[1:]:
            yield f"also suspect:  {_numbers(later)}"
    elif not verdicts.model:
        yield "no loop found"
    elif not verdicts.error:
        yield f"no suspect step among the {len(verdicts.steps)} checked"
    if undecided := verdicts.undecided:
        yield f"undecided:     {_numbers(undecided)}; the first: {undecided[0].reason}"


def _numbers(steps: Sequence[StepVerdict]) -> str:
    numbers = (f"{step.step}{' (loop)' * bool(step.loop)}" for step in steps)
    return f"step{'s' * (len(steps) > 1)} {listed(numbers, MAX_LISTED)}"


def table(repeats: Sequence[Sequence[Outcome]], title: str) -> Iterator[str]:
    """The verifier beside one that accepts everything, which looks good on most data sets."""

    def cell(spread: Spread | None, digits: int, deviation: bool) -> str:
        if spread is None:
            return "-"
        return f"{spread.mean:.{digits}f}" + f" +/- {spread.deviation:.{digits}f}" * deviation

    labels = [outcome.label for outcome in repeats[0]]
    right, loops, several = labels.count("right"), labels.count("loop"), len(repeats) > 1
    yield (
        f"{len(labels)} labelled steps: {right} right, {len(labels) - right} wrong "
        f"({loops} of them loops)."
        + f" Mean and standard deviation of {len(repeats)} repeats."
        * several
    )
    yield f"{'':24}{title:>16}  accept everything"
    for figures, digits in (statistics.counts, 1), (statistics.rates, 2):
        ours = statistics.over_repeats([figures(outcomes) for outcomes in repeats])
        floor = statistics.over_repeats([figures(statistics.accept_everything(repeats[0]))])
        for name, spread in ours.items():
            cells = cell(spread, digits, several), cell(floor[name], digits, False)
            yield f"{name:24}{cells[0]:>16}  {cells[1]:>17}"
