"""toybox's file commands."""

import errno
import hashlib
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from ..files import Node, fail
from .call import Call, Command, Failure, lines


def ls(call: Call) -> None:
    options, paths = call.options("1aAdlpu")
    precise = sum(arg.count("l") for arg in call.args if arg.startswith("-")) > 1

    def line(name: str, node: Node) -> str:
        name += "/" * ("p" in options and node.is_dir)
        if "l" not in options:
            return name
        when = node.modified.strftime("%F %T.%f000 +0000" if precise else "%F %R")
        return f"{stat.filemode(node.mode)} 1 root everybody {node.size} {when} {name}"

    for path in paths or ["."]:
        with call.reporting():
            node = call.phone.files.node(call.path(path))
            if not node.is_dir or "d" in options:
                call.print(f"{line(path, node)}\n")
                continue
            entries = node.children | ({".": node, "..": node} if "a" in options else {})
            names = [name for name in sorted(entries) if name[0] != "." or options.keys() & {*"aA"}]
            call.print(f"{path}:\n" * (len(paths) > 1))
            call.print(f"total {4 * len(names)}\n" * ("l" in options))
            call.print(lines(line(name, entries[name]) for name in names))


def rm(call: Call) -> None:
    options, paths = call.options("rRf")
    for name in paths:
        with call.reporting():
            path = call.path(name, write=True)
            if call.phone.files.is_dir(path) and not options.keys() & {*"rR"}:
                raise fail(errno.EISDIR, name)
            if call.phone.files.get(path) or "f" not in options:
                call.phone.files.remove(path)


def rmdir(call: Call) -> None:
    for name in call.args:
        if call.phone.files.listdir(path := call.path(name, write=True)):
            raise fail(errno.ENOTEMPTY, name)
        call.phone.files.remove(path)


def mkdir(call: Call) -> None:
    options, paths = call.options("pm:")
    for path in paths:
        call.phone.files.mkdir(call.path(path, write=True), parents="p" in options)


def touch(call: Call) -> None:
    files = call.phone.files
    options, names = call.options("d:")
    for name in names:
        if not files.get(path := call.path(name, write=True)):
            files.write(path, b"")
        when = options.get("d")
        given = when and datetime.fromisoformat(when).replace(tzinfo=UTC)
        files.node(path).modified = given or call.phone.tick()


def _transfers(call: Call, paths: list[str]) -> Iterator[tuple[str, str]]:
    if len(paths) < 2:
        raise Failure(f"{call.name}: Needs 2 arguments")
    target = call.path(paths[-1], write=True)
    for source in paths[:-1]:
        inside = f"{target}/{posixpath.basename(source.rstrip('/'))}"
        yield call.path(source), inside if call.phone.files.is_dir(target) else target


def cp(call: Call) -> None:
    options, paths = call.options("afprR")
    for source, target in _transfers(call, paths):
        if call.phone.files.is_dir(source) and not options.keys() & {*"arR"}:
            raise Failure(f"cp: Skipped dir '{source}'")
        call.phone.files.copy(source, target)


def mv(call: Call) -> None:
    for source, target in _transfers(call, call.options("f")[1]):
        call.phone.files.move(call.path(source, write=True), target)


def test(call: Call) -> None:
    args = call.args
    if call.name == "[":
        if args[-1:] != ["]"]:
            raise Failure("[: missing ]", 2)
        args = args[:-1]
    negate = args[:1] == ["!"]
    match args[negate:]:
        case ["-e" | "-f" | "-d" | "-s" as kind, path]:
            node = None
            with suppress(OSError):  # what may not be seen is not there
                node = call.phone.files.get(call.path(path))
            holds = node is not None and (
                {"-f": not node.is_dir, "-d": node.is_dir, "-s": node.size > 0}.get(kind, True)
            )
        case ["-z" | "-n" as kind, text]:
            holds = bool(text) == (kind == "-n")
        case [left, "=" | "==" | "!=" as operator, right]:
            holds = (left == right) != (operator == "!=")
        case [left, "-eq" | "-ne" as operator, right]:
            holds = (int(left) == int(right)) != (operator == "-ne")
        case [] | [_] as rest:
            holds = any(rest)
        case _:
            raise Failure(f"{call.name}: unexpected operator/operand", 2)
    call.status = int(holds == negate)


def md5sum(call: Call) -> None:
    for path in call.args:
        with call.reporting():
            digest = hashlib.md5(call.phone.files.read(call.path(path)), usedforsecurity=False)
            call.print(f"{digest.hexdigest()}  {path}\n")


def set_attributes(call: Call) -> None:
    """Owners, modes and labels are not modelled; only that the files must be there."""
    paths = call.options("RDFv")[1]
    for path in paths if call.name == "restorecon" else paths[1:]:
        call.phone.files.node(call.path(path, write=True))


COMMANDS: dict[str, Command] = {
    **{command.__name__: command for command in (cp, ls, md5sum, mkdir, mv, rm, rmdir)},
    **dict.fromkeys(("chmod", "chown", "restorecon"), set_attributes),
    "cat": lambda call: call.inputs(call.args),
    "pwd": lambda call: f"{call.cwd}\n",
    "touch": touch,
    "test": test,
    "[": test,
}
