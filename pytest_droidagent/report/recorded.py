"""Sums up episodes that were played on a recording."""

from collections.abc import Iterator, Sequence
from statistics import median

from ..core.result import Result
from ..core.words import listed, plural

NO_SUCCESS_RATE = (
    "This is no success rate: an agent that leaves a recording may well succeed on a device."
)
_NAMED_PARTINGS = 10


def recorded_totals(results: Sequence[Result]) -> Iterator[str]:
    """The lines that say how many episodes were the same, and how far the others got."""
    parted = [result for result in results if result.ending == "parted"]
    errors = [result for result in results if result.outcome == "error"]
    same = [result for result in results if _was_the_same(result)]
    stopped = len(results) - len(same) - len(parted) - len(errors)
    counts = [f"{len(same)} of {plural(len(results), 'episode')} the same as the recording"]
    if parted:
        counts.append(f"{len(parted)} parted from it")
    if stopped:
        counts.append(f"{stopped} failed on it")
    if errors:
        counts.append(f"{len(errors)} errored")
    yield ", ".join(counts)
    if parted:
        share = median(_share_followed(result) for result in parted)
        places = [_where_it_parted(result) for result in parted]
        yield f"Those that parted had followed a median of {share:.0%} of the recorded steps:"
        yield f"  {listed(places, _NAMED_PARTINGS)}"
    yield NO_SUCCESS_RATE


def _was_the_same(result: Result) -> bool:
    """Whether it followed a recorded episode to its end, be it by other places of the controls."""
    if result.ending in ("parted", "error"):
        return False
    return bool(result.same) or result.ending in ("done", "infeasible", "ended")


def _share_followed(result: Result) -> float:
    followed, recorded = result.followed or (0, 0)
    return followed / recorded if recorded else 0


def _where_it_parted(result: Result) -> str:
    return f"{result.task}-{result.trial} at step {result.parted_at}"
