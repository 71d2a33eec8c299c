"""How well verdicts agree with labels. The positive class is a right step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev
from typing import TYPE_CHECKING, NamedTuple

from .trace import Label
from .verdicts import Verdict

if TYPE_CHECKING:
    from .review import Review

#: A ratio of which the denominator is 0 is ``None``.
Figures = dict[str, float | None]


class Outcome(NamedTuple):
    label: Label
    verdict: Verdict
    #: Whether code found a loop.
    loop: bool = False


class Spread(NamedTuple):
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

    def rates(self) -> Figures:
        tp, fn, tn, fp = self.tp, self.fn, self.tn, self.fp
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
    seen = Counter((outcome.label == "right", outcome.verdict) for outcome in outcomes)
    return {
        "TP (right, accepted)": seen[True, "accept"],
        "FN (right, rejected)": seen[True, "reject"],
        "TN (wrong, rejected)": seen[False, "reject"],
        "FP (wrong, accepted)": seen[False, "accept"],
        "undecided": seen[True, "undecided"] + seen[False, "undecided"],
    }


def rates(outcomes: Sequence[Outcome]) -> Figures:
    """Undecided steps are in none of the confusion's rates."""
    confusion = Confusion(*(count or 0 for count in list(counts(outcomes).values())[:4]))
    loops = [outcome for outcome in outcomes if outcome.label == "loop"]
    right = [outcome for outcome in outcomes if outcome.label == "right"]
    return confusion.rates() | {
        "loops: found by code": _ratio(sum(o.loop for o in loops), len(loops)),
        "loops: rejected at all": _ratio(sum(o.verdict == "reject" for o in loops), len(loops)),
        "right, taken for a loop": _ratio(sum(o.loop for o in right), len(right)),
    }


def over_repeats(repeats: Sequence[Figures]) -> dict[str, Spread | None]:
    """Each figure, over the repeats in which it is defined."""
    values = {n: [v for each in repeats if (v := each[n]) is not None] for n in repeats[0]}
    return {name: Spread(fmean(v), pstdev(v)) if v else None for name, v in values.items()}


def accept_everything(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [Outcome(outcome.label, "accept") for outcome in outcomes]


def labelled(reviews: Sequence[Review]) -> list[list[Outcome]]:
    """For each repeat that all have had, the outcomes of the checked steps that have labels."""
    reviews = [review for review in reviews if any(q.label for q in review.questions)]

    def outcomes(review: Review, repeat: int) -> Iterable[Outcome]:
        for question in review.questions:
            if question.checked and question.label:
                # With no model, whatever is no loop passes.
                verdict: Verdict = "reject" if question.loop else "accept"
                if review.verdicts.model and not question.loop:
                    verdict = review.steps[question.index].answers[repeat].verdict or "undecided"
                yield Outcome(question.label, verdict, bool(question.loop))

    repeats = range(min((review.verdicts.repeats for review in reviews), default=0))
    return [[o for review in reviews for o in outcomes(review, repeat)] for repeat in repeats]


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
