"""The commands that print and filter text."""

import re

from .call import Call, Command, Failure, lines

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}


def _unescape(text: str) -> str:
    return re.sub(r"\\([ntr\\])", lambda match: _ESCAPES[match[1]], text)


def echo(call: Call) -> str:
    """mksh's own, which reads escapes even without ``-e``."""
    flagged = bool(call.args) and call.args[0] in ("-n", "-e", "-ne", "-en")
    end = "" if flagged and "n" in call.args[0] else "\n"
    return _unescape(" ".join(call.args[flagged:])) + end


def printf(call: Call) -> str:
    values = iter(call.args[1:])
    return re.sub(
        r"%[sd%]", lambda m: "%" if m[0] == "%%" else next(values, ""), _unescape(call.args[0])
    )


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
    return "" if "q" in options else lines([str(len(found))] if "c" in options else found)


def head_or_tail(call: Call) -> str:
    call.args = [re.sub(r"^-(?=\d)", "-n", arg) for arg in call.args]
    options, paths = call.options("n:")
    text, count = _lines(call, paths), int(options.get("n", 10))
    return lines(text[:count] if call.name == "head" else text[max(0, len(text) - count) :])


def wc(call: Call) -> str:
    options, paths = call.options("lwc")
    data = call.inputs(paths)
    counts = {"l": data.count(b"\n"), "w": len(data.split()), "c": len(data)}
    return " ".join([*(str(counts[key]) for key in options or counts), *paths]) + "\n"


def false(call: Call) -> None:
    raise Failure


COMMANDS: dict[str, Command] = {
    **{command.__name__: command for command in (echo, false, grep, printf, wc)},
    **dict.fromkeys(("head", "tail"), head_or_tail),
    **dict.fromkeys(("true", ":", "sync"), lambda call: None),
    "sort": lambda call: lines(sorted(_lines(call, call.options("")[1]))),
}
