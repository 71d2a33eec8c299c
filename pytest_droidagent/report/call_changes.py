"""How the prompts and replies of two episodes differ at the step where they part."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal, NamedTuple

from ..core.alignment import Moment
from ..core.errors import UsageError
from ..core.secrets import mask
from ..core.words import plural
from .calls import LoggedCall, by_moment, read_calls, without_image_names

#: The unchanged lines that are shown on each side of a change.
_CONTEXT = 2
#: Changed words are marked only in lines of up to this many characters, as it takes long.
_LONGEST_MARKED = 10_000


class Span(NamedTuple):
    """A stretch of a line, and whether the other side's line lacks it."""

    text: str
    changed: bool = False


class Line(NamedTuple):
    """A line of a difference. A ``gap`` stands for unchanged lines that are left out."""

    kind: Literal["same", "old", "new", "gap"]
    spans: Sequence[Span] = ()


@dataclass(frozen=True)
class CallChange:
    """How one call differs from its counterpart. There are no lines where the texts are equal."""

    role: str
    prompt: Sequence[Line] = ()
    reply: Sequence[Line] = ()
    #: If the call has no counterpart, the side that made it: 0 for the old one, 1 for the new.
    only_in: int | None = None


def call_changes(old: Moment, new: Moment) -> list[CallChange]:
    """Compare the calls that led to two moments' actions, pairing those of one role in order.

    There is nothing to compare unless both episodes have a log of calls that can be read.
    """
    try:
        logs = [read_calls(moment.episode.trace) for moment in (old, new)]
    except (UsageError, OSError):  # the episode's own page says what is wrong
        return []
    if not all(logs):
        return []
    old_calls = _of_turn(logs[0], old)
    new_calls = _of_turn(logs[1], new)
    changes = []
    for role in dict.fromkeys(call.role for call in new_calls + old_calls):
        before = [call for call in old_calls if call.role == role]
        now = [call for call in new_calls if call.role == role]
        for a, b in zip_longest(before, now):
            if a is None or b is None:
                changes.append(CallChange(role, only_in=0 if a else 1))
                continue
            prompt = difference(_prompt_of(a), _prompt_of(b))
            reply = difference(a.error or a.said, b.error or b.said)
            changes.append(CallChange(role, prompt, reply))
    return changes


def summarise(changes: Sequence[CallChange], names: Sequence[str]) -> list[tuple[str, str]]:
    """Return labelled lines on how far the calls differ. ``names`` are those of the sides."""
    lines = []
    paired = [change for change in changes if change.only_in is None]
    if paired:
        lines.append(("Prompt", _extent([line for change in paired for line in change.prompt])))
        lines.append(("Reply", _extent([line for change in paired for line in change.reply])))
    for side, name in enumerate(names):
        count = sum(change.only_in == side for change in changes)
        if count:
            lines.append(("Model", f"{name} made {plural(count, 'more call')} at this step"))
    return lines


def _extent(lines: Sequence[Line]) -> str:
    kinds = [line.kind for line in lines]
    changed = max(kinds.count("old"), kinds.count("new"))
    return f"Differs in {plural(changed, 'line')}" if changed else "The same text"


def _of_turn(calls: Sequence[LoggedCall], moment: Moment) -> list[LoggedCall]:
    moments = Moment.all_of(moment.episode)
    first_of_turn = next(each for each in moments if each.turn == moment.turn)
    return by_moment(calls, moments).get(first_of_turn.index, [])


def _prompt_of(call: LoggedCall) -> str:
    messages = [f"[{role}]\n{text}" for role, text in call.messages]
    return without_image_names("\n".join([f"[model] {call.model}", *messages]))


def difference(old: str, new: str) -> list[Line]:
    """Return the lines that differ between two texts, with a few unchanged ones around them."""
    # Masked first, since no piece of a secret that was cut into spans would be recognised.
    old_lines = mask(old).splitlines()
    new_lines = mask(new).splitlines()
    lines: list[Line] = []
    for group in SequenceMatcher(None, old_lines, new_lines).get_grouped_opcodes(_CONTEXT):
        if lines:
            lines.append(Line("gap"))
        for kind, old_start, old_end, new_start, new_end in group:
            if kind == "equal":
                lines += [Line("same", [Span(text)]) for text in old_lines[old_start:old_end]]
            else:
                lines += _replaced(old_lines[old_start:old_end], new_lines[new_start:new_end])
    return lines


def _replaced(old_lines: Sequence[str], new_lines: Sequence[str]) -> Iterator[Line]:
    """Yield the old lines and then the new. If they pair up, the changed words are marked."""
    if len(old_lines) == len(new_lines):
        marked = [_mark_words(*pair) for pair in zip(old_lines, new_lines, strict=True)]
        yield from (Line("old", spans) for spans, _ in marked)
        yield from (Line("new", spans) for _, spans in marked)
    else:
        yield from (Line("old", [Span(text)]) for text in old_lines)
        yield from (Line("new", [Span(text)]) for text in new_lines)


def _mark_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """Cut two lines into spans that they share or not. Lines with little in common stay whole."""
    unmarked = [Span(old)], [Span(new)]
    if max(len(old), len(new)) > _LONGEST_MARKED:
        return unmarked
    old_words = re.findall(r"\w+\s*|\W", old)
    new_words = re.findall(r"\w+\s*|\W", new)
    matcher = SequenceMatcher(None, old_words, new_words)
    if matcher.ratio() < 0.5:
        return unmarked
    old_spans = []
    new_spans = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_spans.append(Span("".join(old_words[old_start:old_end]), kind != "equal"))
        new_spans.append(Span("".join(new_words[new_start:new_end]), kind != "equal"))
    return old_spans, new_spans
