"""Learn essential states from traces, check traces against them, or evaluate a data set.

A trace is an episode's folder, a folder of numbered uiautomator dumps, a DroidRun trajectory, or
a LlamaTouch reference or agent trace.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from . import CANNOT_TELL, NO, YES


def _parameter(pair: str) -> tuple[str, Any]:
    name, equals, value = pair.partition("=")
    if not equals or not name.strip().isidentifier():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {pair!r}")
    try:
        return name.strip(), json.loads(value) if value.startswith(("[", "{")) else value
    except (ValueError, RecursionError):
        return name.strip(), value


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="ACTION", required=True)
    learn, check, evaluate = (
        commands.add_parser(action.__name__[1:], help=action.__doc__, description=action.__doc__)
        for action in (_learn, _check, _evaluate)
    )
    learn.set_defaults(action=_learn)
    check.set_defaults(action=_check)
    evaluate.set_defaults(action=_evaluate)
    check.add_argument("file", type=Path, metavar="FILE", help="a state file, or a reference trace")
    learn.add_argument("-o", "--out", "--output", type=Path, metavar="FILE", required=True)
    learn.add_argument("--overwrite", action="store_true", help="replace a file edited by hand")
    for command in (learn, check):
        command.add_argument("traces", type=Path, nargs="+", metavar="TRACE")
        command.add_argument(
            "--param",
            type=_parameter,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a parameter of the task; may be repeated. A list is written in JSON.",
        )
    evaluate.add_argument("tasks", type=Path, metavar="TASKS", help="the TSV file of tasks")
    evaluate.add_argument("references", type=Path, metavar="REFERENCES", help="their traces' root")
    evaluate.add_argument("runs", type=Path, metavar="RUNS", help="agent traces, or a run folder")
    evaluate.add_argument("--human", type=Path, metavar="CSV", help="verdicts: episode,human")
    evaluate.add_argument("--details", action="store_true", help="list each run's verdicts")
    for command in (check, evaluate):
        command.add_argument(
            "--embeddings", action="store_true", help="use them for a reference's fuzzy marks"
        )


def run(arguments: argparse.Namespace) -> int:
    return int(arguments.action(arguments))


def _say(*lines: str) -> None:
    from ..report.terminal import printable

    print(printable("\n".join(lines)))


def _learn(arguments: argparse.Namespace) -> int:
    """Write the states that these good runs share."""
    from ..core.files import write_bytes
    from ..runner.episode import UNJUDGED
    from ..states.learning import is_legible, learn
    from ..states.matching import match
    from ..states.reading import read_states
    from ..storage.traces import read_trace

    episodes, path, params = [], arguments.out, dict(arguments.param)
    for trace in arguments.traces:
        episode = read_trace(trace)
        # A task with no check has nothing to judge it by until its first file is learned.
        unjudged = episode.checked is None and UNJUDGED in (episode.error or "")
        if episode.suite and not episode.success and not unjudged:
            _say(f"Left out {trace}: the episode did not succeed.")
        elif not is_legible(episode):
            _say(f"Left out {trace}: too little of it was recorded.")
        else:
            episodes.append(episode)
    if not episodes:
        raise UsageError("no trace is left to learn from")
    if path.exists() and not arguments.overwrite:
        states = read_states(path)
        if all(match(states, episode, params).verdict == "match" for episode in episodes):
            _say(f"Kept {path}, which every trace matches. --overwrite learns it anew.")
            return YES
        if not states.pristine:
            raise UsageError(f"{path} was written or edited by hand. --overwrite replaces it.")
    source = learn(episodes, params)
    write_bytes(path, source.encode())
    _say(f"Wrote {path}, from {len(episodes)} of {len(arguments.traces)} traces.")
    if unused := [name for name in params if not _uses(source, name)]:
        _say(f"No state depends on {', '.join(unused)}: no screen that matters shows the value.")
    return YES


def _uses(source: str, name: str) -> bool:
    from ..states.params import DERIVED

    names = [name, *(derived for derived, parts in DERIVED.items() if name in parts)]
    return any(f"{{{n}" in source or f"for_each: {n}" in source for n in names)


def _check(arguments: argparse.Namespace) -> int:
    """Say whether each run passes through the states."""
    from ..states.explaining import explain, first_miss
    from ..states.llamatouch.annotations import read_annotations
    from ..states.matching import match
    from ..states.reading import read_states
    from ..storage.traces import read_trace

    path, verdicts = arguments.file, set()
    states = read_annotations(path, arguments.embeddings) if path.is_dir() else read_states(path)
    for trace in arguments.traces:
        result = match(states, read_trace(trace), dict(arguments.param))
        verdicts.add(result.verdict)
        first, *rest = explain(result, first_miss(result))
        _say(f"{trace}: {result.verdict}: {first}", *rest)
    return NO if "mismatch" in verdicts else CANNOT_TELL if "unknown" in verdicts else YES


def _table(rows: Iterable[list[str]]) -> None:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    _say(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), "")


def _evaluate(arguments: argparse.Namespace) -> int:
    """Report an agent's completion rate on a LlamaTouch data set."""
    from rich.console import Console
    from rich.progress import track

    from ..states.embeddings import require
    from ..states.llamatouch import dataset, evaluation

    if arguments.embeddings:
        require()
    tasks = dataset.read_tasks(arguments.tasks, arguments.references)
    human = arguments.human and dataset.read_verdicts(arguments.human, {t.episode for t in tasks})
    traces = evaluation.find_traces(arguments.runs, tasks)
    if not traces:
        raise UsageError(f"{arguments.runs} holds no trace that is named for a task's episode")
    console, played = Console(stderr=True), [task for task in tasks if task.episode in traces]
    results = [
        evaluation.judge(task, traces[task.episode], arguments.embeddings)
        for task in track(played, console=console, transient=True, disable=not console.is_terminal)
    ]
    if arguments.details:
        words = {True: "pass", False: "fail", None: "-"}
        rows = (
            [r.task.episode, *(words[r.verdicts.get(e)] for e in evaluation.EVALUATORS), r.reason]
            for r in results
        )
        _table([["episode", *evaluation.EVALUATORS, "reason"], *rows])
    _table(evaluation.completion(results))
    if human:
        _table(evaluation.agreement(results, human))
    if len(played) < len(tasks):
        _say(f"{len(tasks) - len(played)} of {len(tasks)} tasks have no agent trace: left out.")
    unjudged = [result for result in results if evaluation.STATES not in result.verdicts]
    for result in unjudged:
        _say(f"Not judged, and left out: {result.task.episode}: {result.reason}")
    return CANNOT_TELL if len(unjudged) == len(results) else YES
