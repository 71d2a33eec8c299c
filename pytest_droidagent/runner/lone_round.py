"""A run that plays one further round alone, as ``droidagent compare`` asks of a sharded run.

Its episodes are stored as any run's trials are. Only ``run.json`` says which round they are, and
they are judged when the folder is joined with those of the rounds before.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import UsageError
from ..core.result import Result, TaskKey
from ..core.secrets import mask
from ..gate import judge, rounds
from ..gate.reruns import Rerun, Ruling
from ..gate.rules import Rules
from ..gate.verdict import Verdict
from ..storage.results.baseline import read_baseline
from ..storage.results.result_set import ResultSet
from . import options, since
from .gating import RunGate
from .option import OptionValues
from .options import BASELINE, ROUND

#: The options that a further round does not take over from the run that it follows.
_OWN_OPTIONS = (
    options.OUT,
    options.RESUME,
    options.SHARD,
    ROUND,
    BASELINE,
    options.SAVE_BASELINE,
    options.EXTEND_BASELINE,
)
_JOINING = "is judged when droidagent compare joins it with the earlier rounds"


def arguments_to_repeat(values: OptionValues) -> list[str]:
    """Give those of pytest's arguments with which a further round of this run is to be played."""
    flags = {option.flag for option in _OWN_OPTIONS}
    if since.applies(values):  # the round's command names the touched tasks instead
        flags |= {options.SINCE.flag, options.TASKS.flag}
    kept = []
    arguments = iter(values.arguments)
    for argument in arguments:
        if argument in flags:
            next(arguments, None)  # its value
        elif argument != "--" and argument.partition("=")[0] not in flags:
            kept.append(mask(argument))
    return kept


def baseline_of(values: OptionValues) -> ResultSet:
    """Read the baseline of a run with ``--droid-round``, or refuse its options."""
    if not values.is_typed(ROUND):
        raise UsageError(f"{ROUND.key} would leave every run unjudged. Type {ROUND.flag} instead.")
    for option in (options.SAVE_BASELINE, options.EXTEND_BASELINE):
        if values[option]:
            raise UsageError(f"{ROUND.flag} and {option.flag} are for different runs; give one")
    path = values[BASELINE]
    if path is None:
        raise UsageError(f"{ROUND.flag} has no effect without {BASELINE.flag}")
    return read_baseline(path)


def tests_that_play(values: OptionValues) -> set[TaskKey]:
    """Give the tests and tasks that play this round. The others could tell nothing."""
    number = values[ROUND]
    return {
        key.of_test
        for key, old in baseline_of(values).tasks.items()
        if number and old.trials and rounds.instance_in_round(old, (), number) is not None
    }


class LoneRoundGate(RunGate):
    """Checks the baseline as any gate does. It then asks for nothing, and blames nothing."""

    def _plan_rounds(self, baseline: ResultSet) -> None:
        """Leave the forecast out, since the first round has given it."""

    @property
    def plays_rounds(self) -> bool:
        return False

    def suite_is_worse(self, results: Sequence[Result]) -> bool:
        return False

    def is_settled(self, task_results: Sequence[Result]) -> bool:
        return True

    def next_reruns(self, task_results: Sequence[Result]) -> list[Rerun]:
        return []

    def rule_on(
        self, item_results: Sequence[Result], task_results: Sequence[Result], *, complete: bool
    ) -> Ruling:
        return Ruling(excuse=f"round {self._summary.round} {_JOINING}")

    def verdict(
        self, folder: Path, results: Sequence[Result], other_failures: Sequence[str] = ()
    ) -> Verdict:
        """Say only whether the round was played in full."""
        candidate = self._sample(folder, results)
        verdict = judge.judge(
            None, candidate, Rules(), explain=False, other_failures=other_failures
        )
        if verdict.verdict == "pass":
            verdict.headline = f"PASS: round {self._summary.round} was played. It {_JOINING}."
        return verdict
