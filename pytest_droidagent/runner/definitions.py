"""Digests of how a task and a test are defined, by which ``--droid-since`` sees that they changed.

A digest covers a function or a class, and all of the project's code and values that it names. It
leaves agents out, since a recording tests those. An error on the side of "changed" only costs a
live episode, so unlike a checker's digest this one may be computed differently in each release.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import cache, cached_property, partial
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..core.secrets import mask
from ..tasks.task import Task

#: A file with such a name counts by its content, if the code spells the name out.
_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".csv", ".xml", ".sql", ".db", ".apk")
#: These are libraries, even where they are installed from a folder of sources.
_LIBRARIES = ("pytest_droidagent", "android_world", "pytest", "_pytest")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'")


def of_task(task: type, root: Path) -> str:
    """Give the digest of a task's class, with its goal, parameters, set-up and check."""
    digest = Digest(root)
    digest.add(task)
    for base in task.__mro__:
        file = getattr(sys.modules.get(base.__module__), "__file__", None)
        if file and not _is_projects(base.__module__):
            digest.add_file(Path(file))
    return digest.text


class Digest:
    """Collects values, with all of the project's code that they lead to."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._hash = hashlib.sha256()
        #: By their ids, what has been added. They are held so that no id is used twice.
        self._seen: dict[int, object] = {}

    @property
    def text(self) -> str:
        return self._hash.hexdigest()[:12]

    def _note(self, text: str) -> None:
        self._hash.update(mask(text).encode(errors="backslashreplace") + b"\0")

    def add_file(self, path: Path) -> None:
        """Add the content of a file, if there is one."""
        with suppress(OSError):
            status = path.stat()
            self._note(_digest_of_file(path, status.st_mtime_ns, status.st_size))

    def add_source(self, function: FunctionType) -> None:
        """Add a function's own text, and nothing that it names."""
        for node in _nodes_of(function):
            self._note(ast.unparse(node))

    def add(self, value: object) -> None:
        """Add a value, and whatever it holds or names."""
        if isinstance(value, str | os.PathLike):
            self._add_text(os.fsdecode(value))
        elif value is None or isinstance(value, int | float | bytes):
            self._note(repr(value))
        elif id(value) not in self._seen and not _is_agent(value):
            self._seen[id(value)] = value
            self._add_object(value)

    def _add_text(self, text: str) -> None:
        if text.endswith(_DATA_SUFFIXES):
            self.add_file(self._root / text)
        # These folders differ from one checkout or run to the next.
        text = text.replace(str(self._root), "")
        if not text.startswith(tempfile.gettempdir() + os.sep):
            self._note(text)

    def _add_object(self, value: object) -> None:
        if isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, ModuleType):
            self._note(value.__name__)
        elif isinstance(value, dict):
            self._add_all(value.items())
        elif isinstance(value, list | tuple):
            self._add_all(value)
        elif isinstance(value, set | frozenset):
            self._add_all(sorted(value, key=repr))
        elif isinstance(value, partial):
            self._add_all([value.func, value.args, value.keywords])
        elif _is_projects(type(value).__module__):
            self._add_all([type(value), getattr(value, "__dict__", None) or _plain_repr(value)])
        else:
            self.add(_wrapped_by(value) or _plain_repr(value))

    def _add_all(self, values: Iterable[object]) -> None:
        self._note("[")
        for value in values:
            self.add(value)
        self._note("]")

    def _add_class(self, cls: type) -> None:
        self._note(cls.__qualname__)
        if not _is_projects(cls.__module__):
            return
        self._add_all(cls.__bases__)
        for name, member in vars(cls).items():
            is_pythons_own = name.startswith(("__", "_abc_")) and not inspect.isfunction(member)
            if not (is_pythons_own or name == "pytestmark" or name.startswith("test")):
                self._add_all([name, member])

    def _add_function(self, function: FunctionType) -> None:
        self._note(function.__qualname__)
        self.add(getattr(function, "__wrapped__", None))
        if not _is_projects(function.__globals__.get("__name__", "")):
            return
        self.add_source(function)
        self._add_all([function.__defaults__, function.__kwdefaults__])
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it is empty
                self.add(cell.cell_contents)
        for node in _nodes_of(function):
            self._add_named_in(node, function.__globals__)

    def _add_named_in(self, code: ast.AST, scope: Mapping[str, Any]) -> None:
        """Add the global values, the modules' members and the data files that some code names."""
        nodes = list(_walk_past_agents(code))
        attributes = [node.attr for node in nodes if isinstance(node, ast.Attribute)]
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in scope:
                self._add_member(scope, node.id, attributes)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._add_import(node, scope.get("__package__") or "")
            elif isinstance(node, ast.Constant) and str(node.value).endswith(_DATA_SUFFIXES):
                self.add_file(self._root / str(node.value))
                self.add_file(Path(scope.get("__file__", "")).parent / str(node.value))

    def _add_member(self, scope: Mapping[str, Any], name: str, attributes: list[str]) -> None:
        """Add a module's member with the statement that made it, and these attributes of it."""
        value = scope[name]
        if _is_agent(value):
            return
        self.add(value)
        statement = _assignments(_tree_of(scope.get("__file__"))).get(name)
        if statement and id(statement) not in self._seen:
            self._seen[id(statement)] = statement
            self._note(ast.unparse(statement))
            self._add_named_in(statement, scope)
        if isinstance(value, ModuleType):
            self._add_attributes(value, attributes)

    def _add_attributes(self, module: ModuleType, attributes: list[str]) -> None:
        if not _is_projects(module.__name__):
            return
        for name in dict.fromkeys(attributes):
            if name in vars(module):
                others = [each for each in attributes if each != name]
                self._add_member(vars(module), name, others)

    def _add_import(self, node: ast.Import | ast.ImportFrom, package: str) -> None:
        """Add the whole text of the project's modules that a function imports as it runs.

        They are not imported here, since that may build a model's client too early.
        """
        names = [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names = [parent, *(f"{parent}.{name}" for name in names)]
        for name in filter(_is_projects, names):
            file = _file_of(name)
            tree = _tree_of(file)
            if file is None or id(tree) in self._seen:
                continue
            self._seen[id(tree)] = tree
            self._note(ast.unparse(tree))
            own_package = name if file.stem == "__init__" else name.rpartition(".")[0]
            for inner in ast.walk(tree):
                if isinstance(inner, ast.Import | ast.ImportFrom):
                    self._add_import(inner, own_package)


def _file_of(module: str) -> Path | None:
    """Find a module's source without importing the packages around it."""
    package, *parts = module.split(".")
    spec = find_spec(package)
    if spec is None:
        return None
    if not parts:
        return Path(spec.origin) if spec.origin else None
    for location in spec.submodule_search_locations or ():
        path = Path(location, *parts)
        for file in (path.with_suffix(".py"), path / "__init__.py"):
            if file.is_file():
                return file
    return None


def _wrapped_by(value: object) -> object:
    """Return the function inside a method, a property or a decorator's object, if there is one."""
    if isinstance(value, staticmethod | classmethod | MethodType):
        return value.__func__
    if isinstance(value, property):
        return value.fget
    if isinstance(value, cached_property):
        return value.func
    return inspect.getattr_static(value, "__wrapped__", None)


def _is_agent(value: object) -> bool:
    """Say whether a value is a step agent or an android_world agent, or the class of one."""
    cls = value if isinstance(value, type) else type(value)
    has_step = inspect.isfunction(inspect.getattr_static(cls, "step", None))
    return has_step and not issubclass(cls, Task)


def _walk_past_agents(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of some code, but not the agent in ``emulator.run(agent, task)``."""
    yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call) and node.args and ast.unparse(node.func) == "emulator.run":
        children.remove(node.args[0])
    for child in children:
        yield from _walk_past_agents(child)


def _plain_repr(value: object) -> str:
    if value is os.environ:
        return "the environment"
    return _ADDRESS.sub("", repr(value))


@cache
def _digest_of_file(path: Path, modified: int, size: int) -> str:
    """Return the digest of a file. It is read again only if its time or its size has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_projects(module: str) -> bool:
    """Say whether a module is the project's own, and no part of Python or of a library."""
    package = module.partition(".")[0]
    if not package or package in _LIBRARIES:
        return False
    if package in sys.modules:
        file = getattr(sys.modules.get(module) or sys.modules[package], "__file__", None)
    else:
        spec = find_spec(package)
        file = spec.origin if spec else "built-in"
    if file in (None, "built-in", "frozen"):
        return file is None and package not in sys.stdlib_module_names
    return not _is_installed(str(file))


@cache
def _is_installed(file: str) -> bool:
    path = Path(file)
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_library or path.is_relative_to(sysconfig.get_path("stdlib"))


def _tree_of(file: str | Path | None) -> ast.Module:
    try:
        return _parse(Path(file or "").read_bytes())
    except (OSError, SyntaxError):  # it was made at run time
        return _parse(b"")


@cache
def _parse(source: bytes) -> ast.Module:
    return ast.parse(source)


@cache
def _assignments(module: ast.Module) -> dict[str, ast.stmt]:
    """Return, for each name that a module assigns to, the last statement that does so."""
    found: dict[str, ast.stmt] = {}
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    found[node.id] = statement
    return found


def _nodes_of(function: FunctionType) -> list[ast.AST]:
    """Return the syntax of a function, and of any other that starts on the same line."""
    code = function.__code__
    return _functions_in(_tree_of(code.co_filename)).get(code.co_firstlineno, [])


@cache
def _functions_in(module: ast.Module) -> dict[int, list[ast.AST]]:
    """Return a module's functions by their first line, without their decorators.

    What a decorator does shows in the function's value, or in the test's marks and parameters.
    """
    found: dict[int, list[ast.AST]] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.Lambda):
            found.setdefault(node.lineno, []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            bare = copy(node)
            bare.decorator_list = []
            found.setdefault(first_line, []).append(bare)
    return found
