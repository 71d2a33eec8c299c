"""toybox's file commands."""

import errno
import hashlib
import posixpath
import stat
from collections.abc import Iterator
from datetime import UTC, datetime

from ..files import Node, fail
from .call import Call, Command, Failure, lines


def ls(call: Call) -> None:
    options, paths = call.options("1aAdlpu")
    precise = sum(arg.count("l") for arg in call.args if arg.startswith("-")) > 1

    def line(name: str, node: Node) -> str:
        if "p" in options and node.is_dir:
            name += "/"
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
            entries = _listed(node, options)
            if len(paths) > 1:
                call.print(f"{path}:\n")
            if "l" in options:
                call.print(f"total {4 * len(entries)}\n")
            call.print(lines(line(name, entries[name]) for name in sorted(entries)))


def _listed(folder: Node, options: dict[str, str]) -> dict[str, Node]:
    """Return the entries that ``ls`` shows with these options."""
    if "a" in options:
        return {**folder.children, ".": folder, "..": folder}
    if "A" in options:
        return folder.children
    return {name: node for name, node in folder.children.items() if not name.startswith(".")}


def rm(call: Call) -> None:
    options, paths = call.options("rRf")
    for name in paths:
        with call.reporting():
            path = call.path(name, write=True)
            if call.phone.files.is_dir(path) and not options.keys() & {"r", "R"}:
                raise fail(errno.EISDIR, name)
            if call.phone.files.get(path) or "f" not in options:
                call.phone.files.remove(path)


def rmdir(call: Call) -> None:
    for name in call.args:
        path = call.path(name, write=True)
        if call.phone.files.listdir(path):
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
        path = call.path(name, write=True)
        if not files.get(path):
            files.write(path, b"")
        if options.get("d"):
            files.node(path).modified = datetime.fromisoformat(options["d"]).replace(tzinfo=UTC)
        else:
            files.node(path).modified = call.phone.tick()


def _transfers(call: Call, paths: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each source of ``cp`` or ``mv`` with its target."""
    if len(paths) < 2:
        raise Failure(f"{call.name}: Needs 2 arguments")
    target = call.path(paths[-1], write=True)
    for source in paths[:-1]:
        inside = f"{target}/{posixpath.basename(source.rstrip('/'))}"
        yield call.path(source), inside if call.phone.files.is_dir(target) else target


def cp(call: Call) -> None:
    options, paths = call.options("afprR")
    for source, target in _transfers(call, paths):
        if call.phone.files.is_dir(source) and not options.keys() & {"a", "r", "R"}:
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
    negated = args[:1] == ["!"]
    holds = not _holds(call, args[1:]) if negated else _holds(call, args)
    call.status = 0 if holds else 1


def _holds(call: Call, expression: list[str]) -> bool:
    match expression:
        case ["-e" | "-f" | "-d" | "-s" as kind, path]:
            return _is_file_of_kind(call, kind, path)
        case ["-z", text]:
            return not text
        case ["-n", text] | [text]:
            return bool(text)
        case [left, "=" | "==", right]:
            return left == right
        case [left, "!=", right]:
            return left != right
        case [left, "-eq", right]:
            return int(left) == int(right)
        case [left, "-ne", right]:
            return int(left) != int(right)
        case []:
            return False
    raise Failure(f"{call.name}: unexpected operator/operand", 2)


def _is_file_of_kind(call: Call, kind: str, path: str) -> bool:
    try:
        node = call.phone.files.node(call.path(path))
    except OSError:  # what may not be seen is not there
        return False
    return {"-e": True, "-f": not node.is_dir, "-d": node.is_dir, "-s": node.size > 0}[kind]


def md5sum(call: Call) -> None:
    for path in call.args:
        with call.reporting():
            digest = hashlib.md5(call.phone.files.read(call.path(path)), usedforsecurity=False)
            call.print(f"{digest.hexdigest()}  {path}\n")


def set_attributes(call: Call) -> None:
    """Check that the files are there. Owners, modes and labels are not modelled."""
    paths = call.options("RDFv")[1]
    if call.name != "restorecon":
        paths = paths[1:]  # after the mode or the owner
    for path in paths:
        call.phone.files.node(call.path(path, write=True))


COMMANDS: dict[str, Command] = {
    "cp": cp,
    "ls": ls,
    "md5sum": md5sum,
    "mkdir": mkdir,
    "mv": mv,
    "rm": rm,
    "rmdir": rmdir,
    "chmod": set_attributes,
    "chown": set_attributes,
    "restorecon": set_attributes,
    "cat": lambda call: call.inputs(call.args),
    "pwd": lambda call: f"{call.cwd}\n",
    "touch": touch,
    "test": test,
    "[": test,
}
