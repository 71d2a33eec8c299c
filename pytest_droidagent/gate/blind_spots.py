"""What a comparison could not have detected, and how many trials would."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from statistics import median_low

from ..core.words import listed, plural
from . import exact
from .confirmation import confirming_p
from .exact import Counts
from .measures import ROUNDING, measures
from .pairs import Pair, by_variant
from .reach import episodes_to_confirm, fewest_trials, trials_in_words
from .rules import Rules
from .suite_power import POWER, SuitePower
from .tasks import Finding, correction_for

_WHAT_BREAKS = {"verdict": "A complete break of", "score": "A lower score alone on"}


def describe(findings: Sequence[Finding], rules: Rules, shard: tuple[int, int] | None) -> list[str]:
    """Return the entries under the heading "This run could not have detected"."""
    if rules.strict:
        return [
            f"A drop in score of up to {rules.tolerance:g} points, or a change on an instance "
            "that was not played. The strict gate makes no allowance for chance."
        ]
    pairs = [finding.pair for finding in findings]
    entries = []
    if shard:
        entries.append(
            f"A change in the suite as a whole, as this is shard {shard[0]} of {shard[1]}. Give "
            "all their run folders to `droidagent compare`."
        )
    else:
        variants = by_variant(pairs)
        for variant, own_pairs in variants.items():
            entry = _of_suite(own_pairs, rules.tolerance, rules.suite_level(len(variants)))
            entries.append(f"{variant}: {entry}" if len(variants) > 1 else entry)
    for metric, unprotected in _unprotected_tasks(findings, rules).items():
        if unprotected:
            entries.append(_of_breaks(metric, unprotected, len(pairs), rules))
    halving = _of_halving(pairs, rules)
    if halving:
        entries.append(halving)
    return entries


def _of_suite(pairs: Sequence[Pair], tolerance: float, level: float) -> str:
    """Word the smallest fall that the whole-suite test detects, and what would halve it."""
    power = SuitePower(pairs, tolerance, level)
    if not power.rates.any():
        return "Any fall in success: no task succeeded in the baseline."
    drop = power.smallest_drop()
    size = f"of less than about {drop:.0f} points" if drop else "of any size"
    text = f"A fall in the whole suite's success {size}."
    half = math.ceil((drop or 100 * power.rates.mean()) / 2)
    if half <= tolerance:
        return text
    needed = fewest_trials(lambda trials: (power.smallest_drop(trials) or math.inf) <= half)
    return (
        f"{text} It takes {trials_in_words(needed)} on each side to detect {plural(half, 'point')}."
    )


def _unprotected_tasks(findings: Sequence[Finding], rules: Rules) -> dict[str, list[Pair]]:
    """Return, by metric, the tasks that would not be confirmed even if every episode were bad."""
    pairs = [finding.pair for finding in findings]
    correction = None if rules.confirms else correction_for(pairs, rules)

    def would_confirm(metric: str, counts: Counts) -> bool:
        if correction is None:
            return episodes_to_confirm(metric, counts, rules) is not None
        return correction.adjusted(counts.p) + counts.p <= rules.level_without_reruns(len(pairs))

    unprotected: dict[str, list[Pair]] = {metric: [] for metric in _WHAT_BREAKS}
    for finding in findings:
        pair = finding.pair
        if finding.state == "regressed" or not pair.old.passes:
            continue
        for measure in measures(pair, rules.tolerance):
            all_bad = Counts(measure.good_before, measure.before, 0, len(pair.new.trials))
            if not would_confirm(measure.metric, all_bad):
                unprotected[measure.metric].append(pair)
    return unprotected


def _of_breaks(metric: str, unprotected: Sequence[Pair], compared: int, rules: Rules) -> str:
    """Name the unprotected tasks, and the trials that would protect the median one."""
    rates = [pair.old.passes / len(pair.old.trials) for pair in unprotected]
    rate = median_low(rates)
    if compared > 1 and len(unprotected) == compared:
        which = "any one task"
    else:
        which = listed((pair.key.task for pair in unprotected), 4)
    needed = trials_in_words(_trials_for_break(metric, rate, rules))
    for_whom = " for half of them" if min(rates) < rate else ""
    return f"{_WHAT_BREAKS[metric]} {which}. It takes {needed} on each side{for_whom}."


@cache
def _trials_for_break(metric: str, rate: float, rules: Rules) -> int | None:
    """Return the trials on each side that confirm the break of a task that passed at ``rate``."""

    def is_enough(trials: int) -> bool:
        passes = math.floor(rate * trials + ROUNDING)
        if not passes:
            return False
        before = passes if metric == "score" else trials  # scores are compared among the passes
        return episodes_to_confirm(metric, Counts(passes, before, 0, trials), rules) is not None

    return fewest_trials(is_enough)


def _of_halving(pairs: Sequence[Pair], rules: Rules) -> str | None:
    """Word the chance to catch a reliable task that falls to 50%, if it is too small."""
    before = median_low(len(pair.old.trials) for pair in pairs)
    played = median_low(len(pair.new.trials) for pair in pairs)
    chance = _halving_power(before, played, rules)
    if chance >= POWER:
        return None
    needed = fewest_trials(lambda trials: _halving_power(trials, trials, rules) >= POWER)
    share = f"{chance:.0%}" if chance >= 0.01 else "under 1%"
    return (
        f"One task that always passed and now passes half the time: it is caught in {share} "
        f"of runs. It takes {trials_in_words(needed)} on each side to reach {POWER:.0%}."
    )


def _halving_power(before: int, played: int, rules: Rules) -> float:
    if not rules.confirms:
        return exact.power(before, played, 0, rules.level_without_reruns(1), 0.5)
    limit = confirming_p("verdict", before, played, rules)
    return exact.power(before, played, rules.max_reruns, limit, 0.5)
