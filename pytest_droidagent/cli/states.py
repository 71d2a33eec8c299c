"""Learn essential states from traces, check traces against them, or evaluate a data set.

A trace is an episode's folder, a folder of numbered uiautomator dumps, an android_world
checkpoint, or a run of DroidRun, mobilerun, AppAgent, DroidBot or LlamaTouch.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import UsageError
from . import CANNOT_TELL, NO, YES

if TYPE_CHECKING:
    from ..core.episode import Episode


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the three actions and their arguments."""
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def add_action(name: str, function: Callable[..., int]) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=function.__doc__, description=function.__doc__)
        action.set_defaults(action=function)
        return action

    learn = add_action("learn", _learn)
    learn.add_argument(
        "-o",
        "--out",
        "--output",
        type=Path,
        metavar="FILE",
        required=True,
        help="the file to write",
    )
    learn.add_argument("--overwrite", action="store_true", help="replace a file edited by hand")
    _add_traces(learn)

    check = add_action("check", _check)
    check.add_argument("file", type=Path, metavar="FILE", help="a state file, or a reference trace")
    _add_traces(check)
    _add_embeddings(check)

    evaluate = add_action("evaluate", _evaluate)
    evaluate.add_argument("tasks", type=Path, metavar="TASKS", help="the TSV file of tasks")
    evaluate.add_argument(
        "references",
        type=Path,
        metavar="REFERENCES",
        help="the folder of the tasks' reference traces",
    )
    evaluate.add_argument("runs", type=Path, metavar="RUNS", help="agent traces, or a run folder")
    evaluate.add_argument(
        "--human",
        type=Path,
        metavar="CSV",
        help="people's verdicts, in the columns episode and human",
    )
    evaluate.add_argument("--details", action="store_true", help="list each run's verdicts")
    _add_embeddings(evaluate)


def _add_traces(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "traces",
        type=Path,
        nargs="+",
        metavar="TRACE",
        help="an episode's folder, or another tool's trace",
    )
    parser.add_argument(
        "--param",
        type=_parse_parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the task; may be repeated. A list is written in JSON.",
    )


def _add_embeddings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embeddings",
        action="store_true",
        help="compare a LlamaTouch reference's fuzzy marks by sentence embeddings",
    )


def _parse_parameter(pair: str) -> tuple[str, Any]:
    """Read ``NAME=VALUE``. The value is text, unless it is a list or an object in JSON."""
    name, equals, value = pair.partition("=")
    name = name.strip()
    if not equals or not name.isidentifier():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {pair!r}")
    if value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return name, json.loads(value)
    return name, value


def run(arguments: argparse.Namespace) -> int:
    """Do the action that was named, and return the exit code."""
    return int(arguments.action(arguments))


def _learn(arguments: argparse.Namespace) -> int:
    """Write the states that these good runs share."""
    from ..core.files import write_bytes
    from ..states.learning import learn
    from ..states.matching import match
    from ..states.reading import read_states
    from ..storage.traces import each_trace

    path = arguments.out
    params = dict(arguments.param)
    traces = each_trace(arguments.traces)
    episodes = _good_episodes(traces)
    if path.exists() and not arguments.overwrite:
        states = read_states(path)
        if all(match(states, episode, params).verdict == "match" for episode in episodes):
            _say(f"Kept {path}, which every trace matches. --overwrite learns it anew.")
            return YES
        if not states.pristine:
            raise UsageError(f"{path} was written or edited by hand. --overwrite replaces it.")

    source = learn(episodes, params)
    write_bytes(path, source.encode())
    _say(f"Wrote {path}, from {len(episodes)} of {len(traces)} traces.")
    unused = [name for name in params if not _uses_parameter(source, name)]
    if unused:
        _say(f"No state depends on {', '.join(unused)}: no screen that matters shows the value.")
    return YES


def _good_episodes(traces: list[Path]) -> list[Episode]:
    """Read the traces that can be learned from, and say why any other is left out."""
    from ..runner.episode import UNJUDGED
    from ..states.learning import is_legible
    from ..storage.traces import read_trace

    episodes = []
    for trace in traces:
        episode = read_trace(trace)
        # A task with no check has nothing to judge it by until its first file is learned.
        unjudged = episode.checked is None and UNJUDGED in (episode.error or "")
        has_outcome = bool(episode.suite) or episode.reward is not None or episode.ending == "error"
        if has_outcome and not episode.success and not unjudged:
            _say(f"Left out {trace}: the episode did not succeed.")
        elif not is_legible(episode):
            _say(f"Left out {trace}: too little of it was recorded.")
        else:
            episodes.append(episode)
    if not episodes:
        raise UsageError("no trace is left to learn from")
    return episodes


def _uses_parameter(source: str, name: str) -> bool:
    """Whether a state file's text names a parameter, or a value that is derived from it."""
    from ..states.params import DERIVED

    derived_names = [derived for derived, parts in DERIVED.items() if name in parts]
    for used in (name, *derived_names):
        if "{" + used in source or f"for_each: {used}" in source:
            return True
    return False


def _check(arguments: argparse.Namespace) -> int:
    """Say whether each run passes through the states."""
    from ..states.explaining import explain, first_miss
    from ..states.llamatouch.annotations import read_annotations
    from ..states.matching import match
    from ..states.reading import read_states
    from ..storage.traces import each_trace, read_trace

    path = arguments.file
    states = read_annotations(path, arguments.embeddings) if path.is_dir() else read_states(path)
    answers = set()
    for trace in each_trace(arguments.traces):
        episode = read_trace(trace)
        result = match(states, episode, dict(arguments.param))
        answers.add(result.verdict)
        headline, *details = explain(result, first_miss(result))
        _say(f"{trace}: {result.verdict}: {headline}", *details)
        if not episode.suite and episode.notes:
            _say(*episode.notes)
    if "mismatch" in answers:
        return NO
    if "unknown" in answers:
        return CANNOT_TELL
    return YES


def _evaluate(arguments: argparse.Namespace) -> int:
    """Report an agent's completion rate on a LlamaTouch data set."""
    from rich.console import Console
    from rich.progress import track

    from ..states import embeddings
    from ..states.llamatouch import dataset, evaluation

    if arguments.embeddings:
        embeddings.require()
    tasks = dataset.read_tasks(arguments.tasks, arguments.references)
    human = None
    if arguments.human:
        human = dataset.read_human_labels(arguments.human, {task.episode for task in tasks})
    traces = evaluation.find_traces(arguments.runs, tasks)
    if not traces:
        raise UsageError(f"{arguments.runs} holds no trace that is named for a task's episode")

    played = [task for task in tasks if task.episode in traces]
    console = Console(stderr=True)
    results = []
    for task in track(played, console=console, transient=True, disable=not console.is_terminal):
        results.append(evaluation.evaluate(task, traces[task.episode], arguments.embeddings))

    if arguments.details:
        _print_table(evaluation.details_table(results))
    _print_table(evaluation.completion_table(results))
    if human:
        _print_table(evaluation.agreement_table(results, human))
    if len(played) < len(tasks):
        _say(f"{len(tasks) - len(played)} of {len(tasks)} tasks have no agent trace: left out.")
    unjudged = [result for result in results if evaluation.STATES not in result.passed]
    for result in unjudged:
        _say(f"Not judged, and left out: {result.task.episode}: {result.reason}")
    return CANNOT_TELL if len(unjudged) == len(results) else YES


def _print_table(rows: Iterable[list[str]]) -> None:
    """Print rows in aligned columns, and an empty line after them."""
    rows = list(rows)
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        _say("  ".join(cells).rstrip())
    print()


def _say(*lines: str) -> None:
    from ..report.terminal import printable

    print(printable("\n".join(lines)))
