"""Plain text for the terminal: why an episode failed, and how a run went."""

import re
from collections.abc import Iterator, Sequence

from ..core.episode import ENDINGS, Episode, Step
from ..core.result import Result, Totals, by_variant
from ..core.secrets import mask

LAST_STEPS = 5
SIMULATED = "These scores are from the simulated phone. They are not AndroidWorld scores."


def printable(text: str) -> str:
    """Text from an agent or a screen, with no secret and nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: repr(m[0])[1:-1], mask(text))


def explain(episode: Episode) -> str:
    ended = ENDINGS[episode.ending] + (f": {episode.error}" if episode.error else "")
    terms = [f"{name} {value:+g}" for name, value in episode.components.items() if value]
    facts = {
        "goal": episode.goal,
        "ended": f"after {episode.turns} of {episode.max_steps} steps, {ended}",
    }
    if episode.checked is not None:
        facts["check"] = f"the task's check gave {episode.checked:g}"
        if episode.checked and not episode.declared_over:
            facts["check"] += ", which counts only if the agent declares the episode over"
    if episode.score is not None:
        facts["score"] = f"{episode.score:g} ({', '.join(terms) or 'no term counted'})"
    facts["last steps"] = "\n".join(str(step)[:300] for step in episode.steps[-LAST_STEPS:])
    facts["raised"] = (episode.ending == "raised" and episode.traceback) or ""
    facts["notes"] = "\n".join(episode.notes)
    facts |= {"trace": str(episode.trace or ""), "rerun": episode.command}
    lines = (f"{name + ':':12}{text.rstrip()}" for name, text in facts.items() if text)
    return printable("\n".join(line.replace("\n", "\n" + " " * 12) for line in lines))


def live_step(step: Step) -> str:
    notes = {"subtask": step.subtask, "thought": step.thought}
    lines = [str(step), *(f"   {name}: {' '.join(t.split())}" for name, t in notes.items() if t)]
    return printable("\n".join(f"  {line[:300]}" for line in lines))


def summary(results: Sequence[Result]) -> Iterator[str]:
    """A table and its totals for each variant."""
    groups = by_variant(results)
    for variant, group in groups.items():
        if len(groups) > 1:
            yield variant
        width = max(len(f"{result.task}-{result.trial}") for result in group)
        yield f"{'task':{width}}  outcome  score  steps    time"
        for result in group:
            name = f"{result.task}-{result.trial}"
            score = "-" if result.score is None else f"{result.score:.1f}"
            steps = "-" if result.steps is None else result.steps
            time = f"{result.seconds:.1f}s"
            yield f"{name:{width}}  {result.outcome:7}  {score:>5}  {steps:>5}  {time:>6}"
        yield _totals(Totals.of(group))
    if any(result.device.kind == "simulated" for result in results):
        yield SIMULATED


def _totals(totals: Totals) -> str:
    parts = [f"{totals.successes} of {totals.successes + totals.failures} succeeded"]
    if totals.mean_score is not None:
        parts.append(f"mean score {totals.mean_score:.1f}")
    if totals.errors:
        parts.append(f"{totals.errors} errored and left out")
    if totals.tokens is not None:
        parts.append(f"{totals.tokens:,} tokens")
    return ", ".join(parts)
