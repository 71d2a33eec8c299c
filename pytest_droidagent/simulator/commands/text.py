"""The commands that print and filter text."""

import re

from .call import Call, Command, Failure, lines

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}


def _unescape(text: str) -> str:
    return re.sub(r"\\([ntr\\])", lambda match: _ESCAPES[match[1]], text)


def echo(call: Call) -> str:
    """Print the arguments as mksh does, which reads escapes even without ``-e``."""
    words = call.args
    flags = ""
    if words and words[0] in ("-n", "-e", "-ne", "-en"):
        flags, *words = words
    text = _unescape(" ".join(words))
    return text if "n" in flags else f"{text}\n"


def printf(call: Call) -> str:
    values = iter(call.args[1:])

    def fill(placeholder: re.Match[str]) -> str:
        return "%" if placeholder[0] == "%%" else next(values, "")

    return re.sub(r"%[sd%]", fill, _unescape(call.args[0]))


def _lines(call: Call, paths: list[str]) -> list[str]:
    return call.inputs(paths).decode(errors="replace").splitlines()


def grep(call: Call) -> str:
    options, (pattern, *paths) = call.options("EFcim:oqv")
    if "F" in options:
        pattern = re.escape(pattern)
    elif "E" not in options:  # in a basic expression these are special only when escaped
        pattern = re.sub(r"(\\?)([|(){}+?])", lambda m: m[2] if m[1] else f"\\{m[2]}", pattern)
    regex = re.compile(pattern, re.IGNORECASE if "i" in options else 0)
    found = [line for line in _lines(call, paths) if bool(regex.search(line)) != ("v" in options)]
    found = found[: int(options.get("m", len(found)))]
    call.status = call.status or int(not found)
    if "o" in options:
        found = [match[0] for line in found for match in regex.finditer(line)]
    if "q" in options:
        return ""
    return f"{len(found)}\n" if "c" in options else lines(found)


def head_or_tail(call: Call) -> str:
    call.args = [re.sub(r"^-(?=\d)", "-n", arg) for arg in call.args]
    options, paths = call.options("n:")
    text = _lines(call, paths)
    count = int(options.get("n", 10))
    return lines(text[:count] if call.name == "head" else text[max(0, len(text) - count) :])


def wc(call: Call) -> str:
    options, paths = call.options("lwc")
    data = call.inputs(paths)
    counts = {"l": data.count(b"\n"), "w": len(data.split()), "c": len(data)}
    return " ".join([*(str(counts[key]) for key in options or counts), *paths]) + "\n"


def true(call: Call) -> None:
    """Do nothing, and succeed."""


def false(call: Call) -> None:
    raise Failure


COMMANDS: dict[str, Command] = {
    "echo": echo,
    "false": false,
    "grep": grep,
    "printf": printf,
    "wc": wc,
    "head": head_or_tail,
    "tail": head_or_tail,
    "true": true,
    ":": true,
    "sync": true,
    "sort": lambda call: lines(sorted(_lines(call, call.options("")[1]))),
}
