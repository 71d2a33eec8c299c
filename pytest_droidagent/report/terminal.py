"""Plain text for the terminal: why an episode failed, and how a run went."""

import re
from collections.abc import Iterator, Sequence

from ..core.episode import ENDINGS, Episode, Step
from ..core.result import Result, Totals, by_variant
from ..core.route import Route
from ..core.route_parting import RouteParting, part
from ..core.secrets import mask
from ..core.words import plural
from .recorded import recorded_totals

LAST_STEPS = 5
#: How many steps are shown before the one that parts from the baseline, and how many after it.
STEPS_AROUND = 2
SIMULATED = "These scores are from the simulated phone. They are not AndroidWorld scores."
_LABEL_WIDTH = 12
_LAST_LOG_LINES = 10
_LONGEST_STEP_LINE = 300
#: All control characters but the tab and the line feed.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text with secrets masked and control characters escaped, so that it is safe to print."""
    return _CONTROL_CHARACTER.sub(_escaped, mask(text))


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def explain(episode: Episode, routes: Sequence[Route] = ()) -> str:
    """An account of an episode in labelled lines, to be shown with a failed test.

    It shows the steps around the one that parts from the baseline's ``routes``, or else the last.
    """
    parting = part(routes, episode) if episode.outcome != "error" else None
    sections = {
        "goal": episode.goal,
        "ended": _ending(episode),
        "answer": episode.answer,
        "check": _check(episode),
        "score": _score(episode),
        **(_around(parting) if parting else _last_steps(episode)),
        "raised": episode.traceback if episode.ending == "raised" else None,
        "log": _end_of_log(episode),
        "notes": "\n".join(episode.notes),
        "trace": str(episode.trace) if episode.trace else None,
        "rerun": episode.command,
    }
    lines = []
    for label, text in sections.items():
        if text:
            indented = text.rstrip().replace("\n", "\n" + " " * _LABEL_WIDTH)
            lines.append(f"{label}:".ljust(_LABEL_WIDTH) + indented)
    return printable("\n".join(lines))


def _last_steps(episode: Episode) -> dict[str, str]:
    lines = [str(step)[:_LONGEST_STEP_LINE] for step in episode.steps[-LAST_STEPS:]]
    return {"last steps": "\n".join(lines)}


def _around(parting: RouteParting) -> dict[str, str]:
    """The sections that name the parting, and list the steps around it with an arrow on its own."""
    steps = parting.episode.steps
    start = max(0, parting.index - STEPS_AROUND)
    shown = steps[start : parting.index + STEPS_AROUND + 1]
    lines = []
    for index, step in enumerate(shown, start):
        arrow = ">" if index == parting.index else " "
        lines.append(f"{arrow} {step}"[:_LONGEST_STEP_LINE])
    later = len(steps) - start - len(shown)
    if later:
        lines.append(f"  and {plural(later, 'more step')}")
    where = f"from the baseline at step {parting.turn}"
    if not parting.same_instance:
        where += f", going by the route of its trial {parting.route.trial}"
    return {
        "parts": where,
        "this run": parting.did,
        "baseline": parting.baseline_did,
        "steps": "\n".join(lines),
    }


def _ending(episode: Episode) -> str:
    text = f"after {episode.turns} of {episode.max_steps} steps, {ENDINGS[episode.ending]}"
    if episode.error:
        text += f": {episode.error}"
    return text


def _end_of_log(episode: Episode) -> str | None:
    """The last lines that a black box printed, unless its error holds them already."""
    if episode.trace is None or episode.ending == "raised":
        return None
    log = episode.trace / "agent.log"
    if not log.is_file():
        return None
    lines = log.read_text("utf-8", "replace").rstrip().splitlines()
    return "\n".join(line[:_LONGEST_STEP_LINE] for line in lines[-_LAST_LOG_LINES:])


def _check(episode: Episode) -> str | None:
    if episode.checked is None:
        return None
    text = f"the task's check gave {episode.checked:g}"
    if episode.device.kind == "recorded":
        text += " when this was recorded"
    if episode.checked and not episode.declared_over:
        text += ", which counts only if the agent declares the episode over"
    return text


def _score(episode: Episode) -> str | None:
    if episode.score is None:
        return None
    terms = [f"{name} {value:+g}" for name, value in episode.components.items() if value]
    return f"{episode.score:g} ({', '.join(terms) or 'no term counted'})"


def live_step(step: Step) -> str:
    """A step as it is shown under ``-s -v``, with a line each for its subtask and reasoning."""
    lines = [str(step)]
    for label, text in (("subtask", step.subtask), ("thought", step.thought)):
        if text:
            one_line = " ".join(text.split())
            lines.append(f"   {label}: {one_line}")
    return printable("\n".join(f"  {line[:_LONGEST_STEP_LINE]}" for line in lines))


def summary(results: Sequence[Result]) -> Iterator[str]:
    """The lines of a table and its totals for each variant."""
    variants = by_variant(results)
    for variant, group in variants.items():
        if len(variants) > 1:
            yield variant
        yield from _table(group)
        is_recorded = any(result.device.kind == "recorded" for result in group)
        yield from recorded_totals(group) if is_recorded else [_totals(Totals.of(group))]
    if any(result.device.kind == "simulated" for result in results):
        yield SIMULATED


def _table(results: Sequence[Result]) -> Iterator[str]:
    names = [f"{result.task}-{result.trial}" for result in results]
    width = max(len(name) for name in names)
    yield f"{'task':{width}}  outcome  score  steps    time"
    for name, result in zip(names, results, strict=True):
        score = "-" if result.score is None else f"{result.score:.1f}"
        steps = "-" if result.steps is None else result.steps
        time = f"{result.seconds:.1f}s"
        yield f"{name:{width}}  {result.outcome:7}  {score:>5}  {steps:>5}  {time:>6}"


def _totals(totals: Totals) -> str:
    parts = [f"{totals.successes} of {totals.successes + totals.failures} succeeded"]
    if totals.mean_score is not None:
        parts.append(f"mean score {totals.mean_score:.1f}")
    if totals.errors:
        parts.append(f"{totals.errors} errored and left out")
    if totals.tokens is not None:
        parts.append(f"{totals.tokens:,} tokens")
    return ", ".join(parts)
