"""Writes a state file, a check to a line, so that a diff shows what changed."""

import hashlib
import re
from collections.abc import Sequence

from .describing import inline_yaml
from .model import Check, Entry, ForEach, Group, Never, State

VERSION = 1
_HEADER = """\
# Essential states, learned from successful episodes. Edit freely: once edited, this file no
# longer has the digest below, and is then replaced only with your consent.
"""


def digest(source: str) -> str:
    """Return the digest by which a learned file is known to be unedited.

    It leaves out its own line, line endings, empty lines and blanks at the ends of lines.
    """
    lines = []
    for line in source.splitlines():
        if line.strip() and not re.match(r"learned\s*:", line):
            lines.append(line.rstrip())
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]


def dump(entries: Sequence[Entry]) -> str:
    """Return the text of a learned state file with these entries."""
    head = f"{_HEADER}version: {VERSION}\n"
    body = "\n".join(_list_lines("states", entries)) + "\n"
    return f'{head}learned: "{digest(head + body)}"\n{body}'


def _list_lines(key: str, entries: Sequence[Entry]) -> list[str]:
    lines = [f"{key}:"]
    for entry in entries:
        first, *rest = _entry_lines(entry)
        lines.append(f"  - {first}")
        lines += [f"    {line}" for line in rest]
    return lines


def _entry_lines(entry: Entry) -> list[str]:
    if isinstance(entry, Group):
        return _list_lines(entry.kind, entry.entries)
    if isinstance(entry, ForEach):
        return [f"for_each: {inline_yaml(entry.parameter)}", *_list_lines("states", entry.entries)]
    if isinstance(entry, Never):
        return _state_lines("then_never" if entry.afterwards else "never", entry.state)
    return _state_lines("checks", entry)


def _state_lines(key: str, state: State) -> list[str]:
    lines = [f"name: {inline_yaml(state.name)}"]
    lines += _check_lines("where", state.where)
    lines += _check_lines(key, state.checks)
    if state.at_end:
        lines.append("at_end: true")
    return lines


def _check_lines(key: str, checks: Sequence[Check]) -> list[str]:
    if not checks:
        return []
    return [f"{key}:", *(f"  - {check.kind}: {inline_yaml(check.value)}" for check in checks)]
