"""Splits a shell script into the commands that it runs."""

import re
import shlex
from collections.abc import Iterator

#: All between two operators that are not quoted.
_SIMPLE_COMMAND = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^();|&\n])+""", re.DOTALL)
#: Words that may stand before a command's program.
_WRAPPERS = {"exec", "nohup", "time", "then", "else", "do", "cmd", "{", "!"}
_ASSIGNMENT = re.compile(r"\w+=")
#: How far ``sh -c`` inside ``sh -c`` is followed.
_MAX_DEPTH = 5


def commands(script: str, depth: int = 0) -> Iterator[list[str]]:
    """Yield the words of each simple command, from its program's bare name on.

    A script that a shell could not parse runs nothing, and so yields nothing.
    """
    try:
        shlex.split(script)
        simple_commands = [shlex.split(text) for text in _SIMPLE_COMMAND.findall(script)]
    except ValueError:
        return
    for words in simple_commands:
        while words and (words[0] in _WRAPPERS or _ASSIGNMENT.match(words[0])):
            words.pop(0)
        if not words:
            continue
        words[0] = words[0].rpartition("/")[2]
        if words[0] in ("sh", "su") and "-c" in words[:-1] and depth < _MAX_DEPTH:
            yield from commands(value_after(words, "-c"), depth + 1)
        else:
            yield words


def value_after(words: list[str], *flags: str) -> str:
    """Return the word that follows the first of these flags in a command, or an empty text."""
    for position, word in enumerate(words[:-1]):
        if word in flags:
            return words[position + 1]
    return ""
