"""Judges an agent's traces by the three evaluators, and those against people's verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import UsageError
from ...core.result import final
from ...storage.run import RunFolder
from ...storage.traces import read_trace
from ..explaining import headline
from ..matching import match
from .annotations import read_annotations
from .baselines import exact_match, lcs_match
from .dataset import Entry

STATES, EXACT, LCS = EVALUATORS = ("essential states", "exact match", "LCS match")


@dataclass
class Judged:
    task: Entry
    #: An evaluator that could not judge has no verdict here: an error is no failure.
    verdicts: dict[str, bool] = field(default_factory=dict)
    reason: str = ""


def find_traces(folder: Path, tasks: Sequence[Entry]) -> dict[str, Path]:
    """By episode. They may be filed by category, or be the first trials of a run of ours."""
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}")
    if (folder / "metrics.jsonl").exists():
        results = [r for r in final(RunFolder(folder).results()) if r.outcome != "error"]
        if len({result.variant for result in results}) > 1:
            raise UsageError(f"{folder} holds several variants, which are never pooled")
        traces = {result.task: result.trace for result in reversed(results)}
        return {t.episode: folder / trace for t in tasks if (trace := traces.get(t.name))}
    wanted, found = {task.episode for task in tasks}, dict[str, Path]()
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.name in wanted and path.is_dir() and found.setdefault(path.name, path) != path:
            raise UsageError(f"{found[path.name]} and {path} are traces of the same episode")
    return found


def judge(task: Entry, trace: Path, embeddings: bool) -> Judged:
    judged = Judged(task)
    try:
        reference, run = read_trace(task.reference), read_trace(trace)
        if reference.steps_seen and run.steps_seen:
            judged.verdicts |= {EXACT: exact_match(reference, run), LCS: lcs_match(reference, run)}
        result = match(read_annotations(task.reference, embeddings), run)
    except (UsageError, OSError) as error:
        judged.reason = str(error)
    else:
        judged.reason = headline(result)
        if result.verdict != "unknown":
            judged.verdicts[STATES] = result.verdict == "match"
    return judged


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else "-"


def completion(results: Sequence[Judged]) -> Iterator[list[str]]:
    """A table: the share of the judged runs that each evaluator passes."""
    yield ["category", "runs", *EVALUATORS]
    categories = sorted({result.task.category for result in results})
    groups = [(name, [r for r in results if r.task.category == name]) for name in categories]
    for name, group in [*groups, ("all", list(results))]:
        verdicts = [[r.verdicts[e] for r in group if e in r.verdicts] for e in EVALUATORS]
        yield [name, str(len(group)), *(_share(sum(each), len(each)) for each in verdicts)]


def agreement(results: Sequence[Judged], human: dict[str, bool]) -> Iterator[list[str]]:
    """A table. Where agents rarely succeed, always saying no is accurate, but has no recall."""
    yield ["evaluator", "human completion", "accuracy", "precision", "recall"]
    for name in EVALUATORS:
        known = [r for r in results if name in r.verdicts and r.task.episode in human]
        pairs = [(result.verdicts[name], human[result.task.episode]) for result in known]
        passed, good = sum(ours for ours, _ in pairs), sum(theirs for _, theirs in pairs)
        both, agreed = pairs.count((True, True)), sum(ours == theirs for ours, theirs in pairs)
        shares = (good, len(pairs)), (agreed, len(pairs)), (both, passed), (both, good)
        yield [name, *(_share(*share) for share in shares)]
