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

MAX_REPEATS = 100
MAX_JOBS = 64


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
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
    parser.add_argument(
        "--resume", action="store_true", help="keep the stored answers, and ask only for the rest"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="store verdicts here; default: with each trace"
    )


def run(arguments: argparse.Namespace) -> int:
    """Verify the traces, and return the exit code."""
    from ..storage.traces import each_trace
    from ..verify import sources
    from ..verify.review import Review

    actions = _parse_actions(arguments.actions)
    if not 1 <= arguments.repeats <= MAX_REPEATS:
        raise UsageError(f"--repeats is from 1 to {MAX_REPEATS}")
    if not 1 <= arguments.jobs <= MAX_JOBS:
        raise UsageError(f"--jobs is from 1 to {MAX_JOBS}")
    folders = sources.trace_folders(each_trace(arguments.paths))
    client = None if arguments.no_model else _connect(arguments.model)
    model = client.model if client else None
    repeats = arguments.repeats if client else 1

    # Every refusal comes before the first write, and every write before the first call.
    reviews = []
    for folder in folders:
        output = _output_folder(folder, arguments.out)
        reviews.append(Review(sources.load(folder), model, actions, repeats, output))
    if arguments.resume:
        for review in reviews:
            review.resume()
    for review in reviews:
        _begin(review)
    outage = _ask_with_progress(client, reviews, arguments.jobs) if client else None

    _print_verdicts(reviews)
    if outage:
        _print_outage(outage)
        return CANNOT_TELL
    _print_statistics(reviews)
    return _exit_code(reviews)


def _parse_actions(text: str) -> set[str]:
    from ..verify.questions import ACTIONS

    kinds = set(text.lower().replace(",", " ").split())
    if not kinds or not kinds.issubset(ACTIONS):
        raise UsageError(f"--actions: expected click, input or click,input, got {text!r}")
    return kinds


def _connect(model: str | None) -> Client:
    from ..models.client import Client
    from ..models.service import DEFAULT_MODEL, Service

    try:
        return Client(model or DEFAULT_MODEL, Service.find())
    except UsageError as error:
        raise UsageError(f"{error}\nWith --no-model, loops are found without one.") from None


def _output_folder(trace: Path, out: Path | None) -> Path:
    """Return where a trace's verdicts go: with the trace, or in a folder of its own in ``out``."""
    if out is None:
        return trace.with_name(f"{trace.name}.verdicts") if trace.is_file() else trace
    # Traces of different runs can have one name.
    digest = hashlib.sha256(bytes(trace.resolve())).hexdigest()[:6]
    return out / f"{trace.resolve().name}-{digest}"


def _begin(review: Review) -> None:
    """Save what is known so far. No model is paid for answers that could not be saved."""
    if not review.has_actions:
        return
    try:
        review.begin()
    except OSError as error:
        trouble = f"cannot write to {review.folder}: {error.strerror}. Name a folder with --out."
        if review.verdicts.model:
            raise UsageError(trouble) from None
        print(f"Not saved: {trouble}", file=sys.stderr)


def _ask_with_progress(client: Client, reviews: list[Review], jobs: int) -> str | None:
    """Get the missing verdicts under a progress bar. Return the cause if the service failed."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ..verify.asking import ask

    total = sum(len(review.asked) * review.verdicts.repeats for review in reviews)
    pending = sum(len(review.pending()) for review in reviews)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with closing(client), Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task("Verifying", total=total, completed=total - pending)
        try:
            return ask(client, reviews, jobs, advance=lambda: progress.advance(bar))
        except KeyboardInterrupt:
            print("Interrupted. The answers are saved: go on with --resume.", file=sys.stderr)
            raise


def _print_verdicts(reviews: list[Review]) -> None:
    from ..report.terminal import printable
    from ..verify.text import explain

    for review in reviews:
        if review.has_actions:
            lines = list(explain(review.verdicts, review.folder))
        else:
            lines = ["it records no actions"]
        print(printable("\n  ".join([str(review.source), *lines])))

    suspect = sum(bool(review.verdicts.rejected) for review in reviews)
    summary = f"\nEpisodes with a suspect step: {suspect} of {len(reviews)}."
    tokens = sum(review.verdicts.tokens or 0 for review in reviews)
    if tokens:
        summary += f" The verdicts took {tokens:,} tokens."
    print(summary)


def _print_outage(cause: str) -> None:
    from ..report.terminal import printable

    print(printable(f"Stopped: {cause}\nGo on with --resume."), file=sys.stderr)


def _print_statistics(reviews: list[Review]) -> None:
    """Print how well the verdicts agree with the labels, if the traces have any."""
    from ..verify import statistics, text

    repeats = statistics.labelled_outcomes(reviews)
    if not any(repeats):
        return
    title = "verifier" if reviews[0].verdicts.model else "loops only"
    print("", *text.table(repeats, title), sep="\n")
    questions = [question for review in reviews for question in review.questions]
    left_out = [question for question in questions if question.label and not question.checked]
    if left_out:
        print(f"Labelled steps that are left out, being other actions: {len(left_out)}.")


def _exit_code(reviews: list[Review]) -> int:
    if not reviews:
        return CANNOT_TELL
    if any(review.verdicts.rejected for review in reviews):
        return NO
    if any(review.verdicts.undecided or not review.has_actions for review in reviews):
        return CANNOT_TELL
    return YES
