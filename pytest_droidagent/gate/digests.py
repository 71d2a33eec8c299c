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
_BUILTIN_PREFIX = "pytest_droidagent.tasks.builtin."
_PINS = Path(__file__).with_name("pinned_checkers.yaml")

#: For each name, the statements that define it.
Definitions = dict[str, list[ast.stmt]]
#: Gives the syntax tree of the module with this name.
ModuleReader = Callable[[str], ast.Module]


@cache
def of_checker(task: type) -> str:
    """The digest of a check, with the methods, constants and functions that it names.

    Built-in classes count as their pinned source, as long as their present source is listed as
    equivalent to it. A release can thus rewrite them without making any baseline stale, not even
    one of a user's subclass. Any other edit of them counts.
    """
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
    own_classes = [cls for cls in task.__mro__ if cls not in Task.__mro__]
    scopes = [_scopes(cls.__name__, read_module(cls.__module__)) for cls in own_classes]

    def members(name: str) -> list[tuple[ast.stmt, Definitions]]:
        """Each class's definitions of this name, with those of the module around it."""
        return [(node, module) for own, module in scopes for node in own.get(name, ())]

    reached: set[ast.stmt] = set()
    pending = [member for name in _CHECKS for member in members(name)]
    while pending:
        definition, module = pending.pop()
        if definition in reached:
            continue
        reached.add(definition)
        for node in ast.walk(definition):
            if isinstance(node, ast.Attribute):
                pending += members(node.attr)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                pending += [(found, module) for found in module.get(node.id, ())]
    return _digest("\n".join(sorted(str(_meaning(node)) for node in reached)))


@cache
def _scopes(class_name: str, module: ast.Module) -> tuple[Definitions, Definitions]:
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
