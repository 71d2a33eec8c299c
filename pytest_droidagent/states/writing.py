"""Writes a state file, a check to a line, so that a diff shows what changed."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from .describing import flow
from .model import Check, Entry, ForEach, Group, Never, State

VERSION = 1
_HEADER = """\
# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
"""


def digest(source: str) -> str:
    """Of all but the digest's own line. Line endings and blank space are no edit."""
    lines = [line.rstrip() for line in source.splitlines() if not re.match(r"learned\s*:", line)]
    return hashlib.sha256("\n".join(filter(None, lines)).encode()).hexdigest()[:12]


def dump(entries: Sequence[Entry]) -> str:
    head, body = f"{_HEADER}version: {VERSION}\n", "\n".join(_block("states", entries)) + "\n"
    return f'{head}learned: "{digest(head + body)}"\n{body}'


def _block(key: str, entries: Sequence[Entry]) -> Iterator[str]:
    yield f"{key}:"
    for entry in entries:
        for number, line in enumerate(_entry(entry)):
            yield f"    {line}" if number else f"  - {line}"


def _checks(key: str, checks: Sequence[Check]) -> list[str]:
    lines = [f"  - {check.kind}: {flow(check.value)}" for check in checks]
    return [f"{key}:", *lines] if lines else []


def _entry(entry: Entry) -> list[str]:
    if isinstance(entry, Group):
        return list(_block(entry.kind, entry.entries))
    if isinstance(entry, ForEach):
        return [f"for_each: {flow(entry.parameter)}", *_block("states", entry.entries)]
    state: State = entry.state if isinstance(entry, Never) else entry
    key = "checks" if state is entry else "never"
    if isinstance(entry, Never) and entry.afterwards:
        key = "then_never"
    lines = [f"name: {flow(state.name)}", *_checks("where", state.where)]
    return lines + _checks(key, state.checks) + ["at_end: true"] * state.at_end
