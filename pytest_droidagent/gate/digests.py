"""Digests of what judges a task, by which a baseline knows that it is stale.

They are taken from source text alone, so that they are the same on every machine and Python.
Baselines store them, so the way in which they are computed must never change.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import yaml

from ..tasks.task import Task

#: The methods that judge an episode: ours and android_world's.
_CHECKS = ("check", "is_successful")
#: The fields of a syntax tree that do not change what the code does.
_IGNORED_FIELDS = ("annotation", "returns", "ctx")
#: The decorators that leave a function as it was written.
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "abstractmethod", "abc.abstractmethod"}
_BUILTIN_PREFIX = "pytest_droidagent.tasks.builtin."
_PINS = Path(__file__).with_name("pinned_checkers.yaml")

#: For each name, the statements that define it.
Definitions = dict[str, list[ast.stmt]]
#: What a class defines, and what its module does.
Scopes = tuple[Definitions, Definitions]
#: A definition, with those of the module around it.
Located = tuple[ast.AST, Definitions]
#: Gives the syntax tree of the module with this name.
ModuleReader = Callable[[str], ast.Module]


def of_checker(task: type) -> str:
    """The digest of a check, with the methods, constants and functions that it names.

    Built-in classes count as their pinned source, as long as their present source is listed as
    equivalent to it. A release can thus rewrite them without making any baseline stale, not even
    one of a user's subclass. Any other edit of them counts.

    So does a function that another module, such as ``conftest.py``, has put in place of one of
    these. With no such replacement, the digest is that of the source alone.
    """
    written = _of_written_checker(task)
    replacements = _replacements(task)
    if not replacements:
        return written
    return _digest("\n".join([written, *sorted(replacements)]))


@cache
def _of_written_checker(task: type) -> str:
    builtin = [cls for cls in task.__mro__ if cls.__module__.startswith(_BUILTIN_PREFIX)]
    if all(of_present_source(cls) in _pins()["equivalent"] for cls in builtin):
        return _checker_digest(task, _pinned_module)
    return of_present_source(task)


@cache
def of_present_source(task: type) -> str:
    """The digest of a check as it is written now, whatever is pinned."""
    return _checker_digest(task, _present_module)


def of_states(path: Path) -> str:
    """The digest of a state file, whatever its comments and layout; empty if there is none."""
    try:
        return _digest(yaml.safe_dump(yaml.safe_load(path.read_bytes()), sort_keys=True))
    except (OSError, yaml.YAMLError, ValueError, RecursionError):
        return ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


@cache
def _pins() -> Any:
    return yaml.safe_load(_PINS.read_bytes())


def _present_module(name: str) -> ast.Module:
    return _parsed(sys.modules.get(name))


def _pinned_module(name: str) -> ast.Module:
    return _pinned_modules().get(name) or _present_module(name)


@cache
def _pinned_modules() -> dict[str, ast.Module]:
    sources = _pins()["sources"]
    return {_BUILTIN_PREFIX + name: ast.parse(source) for name, source in sources.items()}


@cache
def _parsed(module: ModuleType | None) -> ast.Module:
    try:
        return ast.parse(inspect.getsource(module) if module else "")
    except (OSError, TypeError, SyntaxError):
        return ast.parse("")  # built into Python, or made at run time


def _checker_digest(task: type, read_module: ModuleReader) -> str:
    """Follow the names in a task's check, and digest every definition that they lead to."""
    scopes = _class_scopes(task, read_module)
    checks = [member for name in _CHECKS for member in _members(scopes, name)]
    return _digest_of(_reached(checks, scopes))


def _digest_of(definitions: Iterable[ast.AST]) -> str:
    return _digest("\n".join(sorted(str(_meaning(node)) for node in definitions)))


def _own_classes(task: type) -> list[type]:
    return [cls for cls in task.__mro__ if cls not in Task.__mro__]


def _class_scopes(task: type, read_module: ModuleReader) -> list[Scopes]:
    return [_scopes(cls.__name__, read_module(cls.__module__)) for cls in _own_classes(task)]


def _members(scopes: list[Scopes], name: str) -> list[Located]:
    """Return each class's definitions of this name."""
    return [(node, module) for own, module in scopes for node in own.get(name, ())]


def _reached(start: list[Located], scopes: list[Scopes]) -> set[ast.AST]:
    """Return these definitions, and all that the names in them lead to."""
    reached: set[ast.AST] = set()
    pending = list(start)
    while pending:
        definition, module = pending.pop()
        if definition in reached:
            continue
        reached.add(definition)
        for node in ast.walk(definition):
            if isinstance(node, ast.Attribute):
                pending += _members(scopes, node.attr)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                pending += [(found, module) for found in module.get(node.id, ())]
    return reached


@cache
def _names_in_check(task: type) -> set[str]:
    """Return the names of a task's checks, and of every function that they lead to."""
    scopes = _class_scopes(task, _present_module)
    checks = [member for name in _CHECKS for member in _members(scopes, name)]
    functions = [node for node in _reached(checks, scopes) if isinstance(node, ast.FunctionDef)]
    return {*_CHECKS, *(function.name for function in functions)}


def _replacements(task: type) -> set[str]:
    """Return a digest of each function of the check that was replaced from another module."""
    classes = _own_classes(task)
    own_modules = {cls.__module__ for cls in classes}
    found = set()
    for cls in classes:
        in_class, in_module = _scopes(cls.__name__, _present_module(cls.__module__))
        if not _is_plainly_written(cls):
            continue
        for name in _names_in_check(task):
            places = [(vars(cls).get(name), in_class.get(name, []))]
            if name in in_module:
                places.append((getattr(sys.modules[cls.__module__], name, None), in_module[name]))
            for value, written in places:
                function = getattr(value, "__func__", value)  # inside a static or class method
                if callable(function) and _is_replaced(function, written, own_modules):
                    found.add(f"{name} {_of_function(function, task)}")
    return found


@cache
def _is_plainly_written(cls: type) -> bool:
    """Tell whether a class has a source, and no decorator that may add or wrap its methods."""
    for node in ast.walk(_present_module(cls.__module__)):
        if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
            return all("dataclass" in ast.unparse(each) for each in node.decorator_list)
    return False


def _is_replaced(function: Any, written: list[ast.stmt], own_modules: set[str]) -> bool:
    """Tell whether a function comes from elsewhere than the statements that should define it."""
    for node in written:
        if not isinstance(node, ast.FunctionDef):  # an assignment may name any function
            return False
        decorators = {ast.unparse(decorator) for decorator in node.decorator_list}
        if decorators - _PLAIN_DECORATORS:  # so may a decorator
            return False
    # ``functools.wraps`` copies ``__module__``, but not the globals.
    home = getattr(function, "__globals__", {}).get("__name__", "")
    return home not in own_modules and not home.startswith("pytest_droidagent.")


def _of_function(function: Any, task: type) -> str:
    """Return the digest of a function with all that it names. A mock counts by its type."""
    if not inspect.isfunction(function):
        return type(function).__name__
    module = _parsed_file(function.__code__.co_filename)
    definitions = _definitions(module.body)
    start: list[Located] = []
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            decorators = getattr(node, "decorator_list", [])
            first_line = min(each.lineno for each in [node, *decorators])
            if first_line == function.__code__.co_firstlineno:
                start.append((node, definitions))
    return _digest_of(_reached(start, _class_scopes(task, _present_module)))


def _parsed_file(path: str) -> ast.Module:
    try:
        return ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError):
        return ast.parse("")  # made at run time


@cache
def _scopes(class_name: str, module: ast.Module) -> Scopes:
    """What a class defines, and what its module does."""
    class_body: list[ast.stmt] = []
    for node in ast.walk(module):
        if isinstance(node, ast.ClassDef) and node.name == class_name:
            class_body += node.body
    return _definitions(class_body), _definitions(module.body)


def _definitions(body: Iterable[ast.stmt]) -> Definitions:
    """The functions and assignments among these statements."""
    found: Definitions = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    found.setdefault(name.id, []).append(node)
    return found


def _meaning(node: object) -> object:
    """A syntax tree without layout, comments, docstrings, annotations and empty fields."""
    if isinstance(node, list):
        return [_meaning(child) for child in node if not _is_docstring(child)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = [value for name, value in ast.iter_fields(node) if name not in _IGNORED_FIELDS]
        meanings = [_meaning(value) for value in fields]
        return [type(node).__name__, *filter(None, meanings)]
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
