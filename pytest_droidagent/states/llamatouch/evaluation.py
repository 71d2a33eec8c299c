"""Judges an agent's traces by the three evaluators, and those against people's labels."""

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

STATES = "essential states"
EXACT = "exact match"
LCS = "LCS match"
EVALUATORS = (STATES, EXACT, LCS)


@dataclass
class Evaluation:
    """What the evaluators make of an agent's trace of one task."""

    task: Entry
    #: By evaluator. One that could not judge is left out, since an error is no failure.
    passed: dict[str, bool] = field(default_factory=dict)
    #: How far the trace came through the states, or why it could not be judged.
    reason: str = ""


def find_traces(folder: Path, tasks: Sequence[Entry]) -> dict[str, Path]:
    """Return the agent's traces by episode id, from a run of ours or a folder of traces."""
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}")
    if (folder / "metrics.jsonl").exists():
        return _first_trials(folder, tasks)
    return _folders_named_for_episodes(folder, tasks)


def _first_trials(run: Path, tasks: Sequence[Entry]) -> dict[str, Path]:
    results = [result for result in final(RunFolder(run).results()) if result.outcome != "error"]
    if len({result.variant for result in results}) > 1:
        raise UsageError(f"{run} holds several variants, which are never pooled")
    first_trace = {result.task: result.trace for result in reversed(results)}
    traces = {}
    for task in tasks:
        trace = first_trace.get(task.name)
        if trace:
            traces[task.episode] = run / trace
    return traces


def _folders_named_for_episodes(folder: Path, tasks: Sequence[Entry]) -> dict[str, Path]:
    """Look in the folder and, since traces may be filed by category, one level down."""
    episodes = {task.episode for task in tasks}
    traces: dict[str, Path] = {}
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.name not in episodes or not path.is_dir():
            continue
        if path.name in traces:
            raise UsageError(f"{traces[path.name]} and {path} are traces of the same episode")
        traces[path.name] = path
    return traces


def evaluate(task: Entry, trace: Path, embeddings: bool) -> Evaluation:
    """Judge one trace by each evaluator that can judge it."""
    passed = {}
    try:
        reference = read_trace(task.reference)
        run = read_trace(trace)
        if reference.steps_seen and run.steps_seen:
            passed[EXACT] = exact_match(reference, run)
            passed[LCS] = lcs_match(reference, run)
        result = match(read_annotations(task.reference, embeddings), run)
    except (UsageError, OSError) as error:
        return Evaluation(task, passed, str(error))
    if result.verdict != "unknown":
        passed[STATES] = result.verdict == "match"
    return Evaluation(task, passed, headline(result))


def details_table(evaluations: Sequence[Evaluation]) -> Iterator[list[str]]:
    """Yield the rows of a table with a row for each trace."""
    words = {True: "pass", False: "fail", None: "-"}
    yield ["episode", *EVALUATORS, "reason"]
    for evaluation in evaluations:
        cells = [words[evaluation.passed.get(evaluator)] for evaluator in EVALUATORS]
        yield [evaluation.task.episode, *cells, evaluation.reason]


def completion_table(evaluations: Sequence[Evaluation]) -> Iterator[list[str]]:
    """Yield the rows of a table of the share of the judged runs that each evaluator passes."""
    yield ["category", "runs", *EVALUATORS]
    for category in sorted({each.task.category for each in evaluations}):
        group = [each for each in evaluations if each.task.category == category]
        yield _completion_row(category, group)
    yield _completion_row("all", evaluations)


def _completion_row(title: str, evaluations: Sequence[Evaluation]) -> list[str]:
    row = [title, str(len(evaluations))]
    for evaluator in EVALUATORS:
        passes = [each.passed[evaluator] for each in evaluations if evaluator in each.passed]
        row.append(_share(sum(passes), len(passes)))
    return row


def agreement_table(
    evaluations: Sequence[Evaluation], human: dict[str, bool]
) -> Iterator[list[str]]:
    """Yield the rows of a table of how well each evaluator agrees with people's labels.

    It gives the recall too: where agents rarely succeed, always saying no is accurate.
    """
    yield ["evaluator", "human completion", "accuracy", "precision", "recall"]
    for evaluator in EVALUATORS:
        pairs = [
            (each.passed[evaluator], human[each.task.episode])
            for each in evaluations
            if evaluator in each.passed and each.task.episode in human
        ]
        passed_by_evaluator = sum(ours for ours, _ in pairs)
        passed_by_people = sum(theirs for _, theirs in pairs)
        passed_by_both = pairs.count((True, True))
        failed_by_both = pairs.count((False, False))
        yield [
            evaluator,
            _share(passed_by_people, len(pairs)),
            _share(passed_by_both + failed_by_both, len(pairs)),
            _share(passed_by_both, passed_by_evaluator),
            _share(passed_by_both, passed_by_people),
        ]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else "-"
