"""How well verdicts agree with labels. The positive class is a right step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean, pstdev
from typing import TYPE_CHECKING, NamedTuple

from .trace import Label
from .verdicts import Verdict

if TYPE_CHECKING:
    from .review import Review

#: A ratio of which the denominator is 0 is ``None``.
Figures = dict[str, float | None]


class Outcome(NamedTuple):
    """A step's label, beside the verdict on it."""

    label: Label
    verdict: Verdict
    #: Whether code found a loop.
    loop: bool = False


class Spread(NamedTuple):
    """A figure over several repeats."""

    mean: float
    #: The population standard deviation, as in the paper.
    deviation: float


@dataclass(frozen=True)
class Confusion:
    """Counts, or their means, under the textbook's names."""

    tp: float  # right, accepted
    fn: float  # right, rejected
    tn: float  # wrong, rejected
    fp: float  # wrong, accepted

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Confusion:
        """Count the outcomes. An undecided step is in none of the four counts."""
        right = Counter(outcome.verdict for outcome in outcomes if outcome.label == "right")
        wrong = Counter(outcome.verdict for outcome in outcomes if outcome.label != "right")
        return cls(tp=right["accept"], fn=right["reject"], tn=wrong["reject"], fp=wrong["accept"])

    def rates(self) -> Figures:
        """Return the usual rates, with precision, recall and F1 for both classes."""
        tp, fn, tn, fp = astuple(self)
        return {
            "accuracy": _ratio(tp + tn, tp + fn + tn + fp),
            "TPR": _ratio(tp, tp + fn),
            "FNR": _ratio(fn, tp + fn),
            "TNR": _ratio(tn, tn + fp),
            "FPR": _ratio(fp, tn + fp),
            "right: precision": _ratio(tp, tp + fp),
            "right: recall": _ratio(tp, tp + fn),
            "right: F1": _ratio(2 * tp, 2 * tp + fp + fn),
            "wrong: precision": _ratio(tn, tn + fn),
            "wrong: recall": _ratio(tn, tn + fp),
            "wrong: F1": _ratio(2 * tn, 2 * tn + fp + fn),
        }


def counts(outcomes: Sequence[Outcome]) -> Figures:
    """Return the counts of one repeat, under the titles that they have in the table."""
    confusion = Confusion.of(outcomes)
    return {
        "TP (right, accepted)": confusion.tp,
        "FN (right, rejected)": confusion.fn,
        "TN (wrong, rejected)": confusion.tn,
        "FP (wrong, accepted)": confusion.fp,
        "undecided": sum(outcome.verdict == "undecided" for outcome in outcomes),
    }


def rates(outcomes: Sequence[Outcome]) -> Figures:
    """Return the rates of one repeat, and how well loops are found."""
    loops = [outcome for outcome in outcomes if outcome.label == "loop"]
    right = [outcome for outcome in outcomes if outcome.label == "right"]
    loops_found = sum(outcome.loop for outcome in loops)
    loops_rejected = sum(outcome.verdict == "reject" for outcome in loops)
    false_loops = sum(outcome.loop for outcome in right)
    return Confusion.of(outcomes).rates() | {
        "loops: found by code": _ratio(loops_found, len(loops)),
        "loops: rejected at all": _ratio(loops_rejected, len(loops)),
        "right, taken for a loop": _ratio(false_loops, len(right)),
    }


def over_repeats(repeats: Sequence[Figures]) -> dict[str, Spread | None]:
    """Return the spread of each figure, over the repeats in which it is defined."""
    spreads = {}
    for name in repeats[0]:
        values = [figures[name] for figures in repeats]
        defined = [value for value in values if value is not None]
        spreads[name] = Spread(fmean(defined), pstdev(defined)) if defined else None
    return spreads


def accept_everything(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Return the outcomes that a verifier would have which accepts every step."""
    return [Outcome(outcome.label, "accept") for outcome in outcomes]


def labelled_outcomes(reviews: Sequence[Review]) -> list[list[Outcome]]:
    """Return the outcomes of the labelled steps, for each repeat that all reviews have had."""
    labelled = [review for review in reviews if any(each.label for each in review.questions)]
    repeat_count = min((review.verdicts.repeats for review in labelled), default=0)
    repeats = []
    for repeat in range(repeat_count):
        repeats.append([outcome for review in labelled for outcome in _outcomes(review, repeat)])
    return repeats


def _outcomes(review: Review, repeat: int) -> Iterator[Outcome]:
    for question in review.questions:
        if not question.checked or question.label is None:
            continue
        if question.loop:
            yield Outcome(question.label, "reject", loop=True)
        elif review.verdicts.model:
            answer = review.steps[question.index].answers[repeat]
            yield Outcome(question.label, answer.verdict or "undecided")
        else:  # With no model, whatever is no loop passes.
            yield Outcome(question.label, "accept")


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
