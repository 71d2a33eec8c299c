"""What a comparison could not have detected, and how many trials would."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import median_low

from ..core.result import TaskKey
from ..core.words import listed, plural
from . import exact
from .confirmation import confirming_p
from .exact import Counts
from .forecast import share_in_words
from .measures import ROUNDING, measures
from .pairs import Pair
from .reach import episodes_to_confirm, fewest_trials, trials_in_words
from .round_power import RoundPower
from .rules import Rules
from .suite_power import POWER, SuitePower
from .tasks import Finding, correction_for
from .whole_suite import SuiteTest

_WHAT_BREAKS = {"verdict": "A complete break of", "score": "A lower score alone on"}


def describe(
    findings: Sequence[Finding],
    tests: Mapping[str, SuiteTest],
    rules: Rules,
    shard: tuple[int, int] | None,
) -> list[str]:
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
        for variant, test in tests.items():
            entry = _of_suite(test, rules, rules.suite_level(len(tests)))
            entries.append(f"{variant}: {entry}" if len(tests) > 1 else entry)
    unplayed = _of_unplayed_instances(pairs)
    if unplayed:
        entries.append(unplayed)
    for metric, unprotected in _unprotected_tasks(findings, rules).items():
        if unprotected:
            entries.append(_of_breaks(metric, unprotected, len(pairs), rules))
    halving = _of_halving(pairs, rules)
    if halving:
        entries.append(halving)
    return entries


def _of_suite(test: SuiteTest, rules: Rules, level: float) -> str:
    """Word the falls in a variant's success that would often be missed."""
    if not (test.sequential and rules.detect):
        return _of_first_trials(test.pairs, rules, level)
    first_trials = median_low(pair.new.episodes for pair in test.pairs)
    power = RoundPower([pair.old for pair in test.pairs], first_trials, rules.tolerance, level)
    caught = power.outlook(rules.detect, fall=rules.detect).caught
    return (
        f"A fall in the whole suite's success of less than about {rules.detect:g} points; "
        f"one of that size is caught in {share_in_words(caught)} of runs."
    )


def _of_unplayed_instances(pairs: Sequence[Pair]) -> str | None:
    """Word the baseline's instances that no episode played, if there are any."""
    unplayed: dict[TaskKey, frozenset[int]] = {}
    starts_at_first = True
    for pair in pairs:
        if not (pair.numbered and pair.old.passes):
            continue
        episodes = [*pair.new.played, *pair.new.rounds.values()]
        played = {trial.trial for trial in episodes if trial}
        unplayed[pair.key] = frozenset(trial.trial for trial in pair.old.trials) - played
        starts_at_first = starts_at_first and pair.old.trials[0].trial in played
    if not any(unplayed.values()):
        return None
    commonest, tasks = Counter(filter(None, unplayed.values())).most_common(1)[0]
    if starts_at_first:
        numbers = ", ".join(map(str, sorted(commonest)))
        which = f"instances {numbers}" if len(commonest) > 1 else f"instance {numbers}"
        whose = "" if tasks == len(unplayed) else f" in {plural(tasks, 'task')}"
        return (
            f"A bug that needs an instance which was never played: {which}{whose}. The other "
            "figures here hold for a loss on every instance. --droid-rotate varies the instances."
        )
    held = sum(len(pair.old.trials) for pair in pairs if pair.key in unplayed)
    return (
        f"A bug that needs one of the instances which this run did not play: "
        f"{sum(map(len, unplayed.values()))} of the baseline's {held}. "
        "The other figures here hold for a loss on every instance."
    )


def _of_first_trials(pairs: Sequence[Pair], rules: Rules, level: float) -> str:
    """Word the smallest fall that is detected with no further round, and what would halve it."""
    power = SuitePower(pairs, rules, level)
    if not power.success:
        return "Any fall in success: no task succeeded in the baseline."
    drop = power.smallest_drop()
    text = "A fall in the whole suite's success of any size."
    if drop:
        text = (
            f"A fall in the whole suite's success of less than about {plural(drop, 'point')}; "
            f"one of that size is caught in {share_in_words(power.caught(drop))} of runs."
        )
    half = math.ceil((drop or power.success) / 2)
    if half <= rules.tolerance:
        return text
    needed = fewest_trials(lambda trials: power.caught_with(trials, half) >= POWER)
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
