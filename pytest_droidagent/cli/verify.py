"""Find the first step that looks wrong in recorded episodes.

Exits 0 if no step is suspect, 1 if one is, and 3 if that could not be told.
"""

from __future__ import annotations

import argparse
import hashlib
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from . import CANNOT_TELL, NO, YES

if TYPE_CHECKING:
    from ..models.client import Client
    from ..verify.review import Review

MAX_REPEATS, MAX_JOBS = 100, 64


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="TRACE_OR_RUN",
        help="a run or an episode of ours, another tool's trace, or a Tree-of-Lens data set",
    )
    parser.add_argument(
        "--actions",
        default="click,input",
        metavar="KINDS",
        help="the steps that the model judges; default: click,input",
    )
    judge = parser.add_mutually_exclusive_group()
    judge.add_argument("--model", help="a model that takes images; default: gpt-4o-mini")
    judge.add_argument("--no-model", action="store_true", help="look for loops only")
    parser.add_argument(
        "--repeats", type=int, default=1, metavar="N", help="judge each step N times; default: 1"
    )
    parser.add_argument(
        "--jobs", type=int, default=4, metavar="N", help="model calls at a time; default: 4"
    )
    parser.add_argument("--resume", action="store_true", help="ask only what has no stored answer")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="store verdicts here; default: with each trace"
    )


def run(arguments: argparse.Namespace) -> int:
    from ..verify import sources
    from ..verify.review import Review

    actions = _actions(arguments.actions)
    for name, most in ("repeats", MAX_REPEATS), ("jobs", MAX_JOBS):
        if not 1 <= getattr(arguments, name) <= most:
            raise UsageError(f"--{name} is from 1 to {most}")
    folders = sources.trace_folders(arguments.paths)
    client = None if arguments.no_model else _client(arguments.model)
    model, repeats = (client.model, arguments.repeats) if client else (None, 1)
    reviews = [
        Review(sources.load(folder), model, actions, repeats, _place(folder, arguments.out))
        for folder in folders
    ]
    # Every refusal comes before the first write, and every write before the first call.
    for review in reviews if arguments.resume else ():
        review.resume()
    for review in reviews:
        _begin(review)
    outage = _ask(client, reviews, arguments.jobs) if client else None
    return _show(reviews, outage)


def _actions(text: str) -> set[str]:
    from ..verify.questions import ACTIONS

    kinds = set(text.lower().replace(",", " ").split())
    if not kinds or kinds - set(ACTIONS):
        raise UsageError(f"--actions: expected click, input or click,input, got {text!r}")
    return kinds


def _client(model: str | None) -> Client:
    from ..models.client import Client
    from ..models.service import DEFAULT_MODEL, Service

    try:
        return Client(model or DEFAULT_MODEL, Service.find())
    except UsageError as error:
        raise UsageError(f"{error}\nWith --no-model, loops are found without one.") from None


def _place(trace: Path, out: Path | None) -> Path:
    """Traces of different runs can have one name."""
    digest = hashlib.sha256(bytes(trace.resolve())).hexdigest()[:6]
    return out / f"{trace.resolve().name}-{digest}" if out else trace


def _begin(review: Review) -> None:
    try:
        if review.has_actions:
            review.begin()
    except OSError as error:
        trouble = f"cannot write to {review.folder}: {error.strerror}. Name a folder with --out."
        if review.verdicts.model:
            raise UsageError(trouble) from None
        print(f"Not saved: {trouble}", file=sys.stderr)


def _ask(client: Client, reviews: list[Review], jobs: int) -> str | None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ..verify.asking import ask

    total = sum(len(review.asked) * review.verdicts.repeats for review in reviews)
    done = total - sum(len(review.pending()) for review in reviews)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with closing(client), Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task("Verifying", total=total, completed=done)
        try:
            return ask(client, reviews, jobs, lambda: progress.advance(bar))
        except KeyboardInterrupt:
            print("Interrupted. The answers are saved: go on with --resume.", file=sys.stderr)
            raise


def _show(reviews: list[Review], outage: str | None) -> int:
    from ..report.terminal import printable
    from ..verify import statistics, text

    for review in reviews:
        lines = text.explain(review.verdicts, review.folder)
        shown = lines if review.has_actions else ["it records no actions"]
        print(printable("\n  ".join([str(review.source), *shown])))
    suspect = sum(bool(review.verdicts.rejected) for review in reviews)
    tokens = sum(review.verdicts.tokens or 0 for review in reviews)
    spent = f" The verdicts took {tokens:,} tokens." if tokens else ""
    print(f"\nEpisodes with a suspect step: {suspect} of {len(reviews)}.{spent}")
    if outage:
        print(printable(f"Stopped: {outage}\nGo on with --resume."), file=sys.stderr)
        return CANNOT_TELL
    if any(repeats := statistics.labelled(reviews)):
        title = "verifier" if reviews[0].verdicts.model else "loops only"
        print("", *text.table(repeats, title), sep="\n")
        if others := sum(bool(q.label) and not q.checked for r in reviews for q in r.questions):
            print(f"Labelled steps that are left out, being other actions: {others}.")
    if suspect:
        return NO
    unsure = any(review.verdicts.undecided or not review.has_actions for review in reviews)
    return CANNOT_TELL if unsure or not reviews else YES
