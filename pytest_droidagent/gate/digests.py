"""Digests of what judges a task, by which a baseline knows that it is stale.

They are taken from source text alone, so that they are the same on every machine and Python.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType

import yaml

from ..tasks.task import Task

#: The methods that judge an episode: ours and android_world's.
_CHECKS = ("check", "is_successful")

Definitions = dict[str, list[ast.stmt]]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


@cache
def _parsed(module: ModuleType | None) -> ast.Module:
    try:
        return ast.parse(inspect.getsource(module) if module else "")
    except (OSError, TypeError, SyntaxError):
        return ast.parse("")  # built in, or made at run time


def _definitions(body: Iterable[ast.stmt]) -> Definitions:
    found: Definitions = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    found.setdefault(name.id, []).append(node)
    return found


@cache
def _scopes(cls: type) -> tuple[Definitions, Definitions]:
    """What a class defines, and what its module does."""
    module = _parsed(sys.modules.get(cls.__module__))
    classes = (
        n for n in ast.walk(module) if isinstance(n, ast.ClassDef) and n.name == cls.__name__
    )
    return _definitions(node for own in classes for node in own.body), _definitions(module.body)


def _meaning(node: object) -> object:
    """The tree without layout, comments, docstrings, annotations and empty fields."""
    if isinstance(node, list):
        prose = [n for n in node if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)]
        return [_meaning(child) for child in node if child not in prose]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = (v for k, v in ast.iter_fields(node) if k not in ("annotation", "returns", "ctx"))
        return [type(node).__name__, *filter(None, map(_meaning, fields))]
    return node


@cache
def of_checker(task: type) -> str:
    """The check, with the methods, constants and functions of its own modules that it names."""
    scopes = [_scopes(cls) for cls in task.__mro__ if cls not in Task.__mro__]

    def members(name: str) -> list[tuple[ast.stmt, Definitions]]:
        return [(node, module) for own, module in scopes for node in own.get(name, ())]

    reached: dict[ast.stmt, None] = {}
    pending = [member for name in _CHECKS for member in members(name)]
    while pending:
        definition, module = pending.pop()
        if definition not in reached:
            reached[definition] = None
            for node in ast.walk(definition):
                if isinstance(node, ast.Attribute):
                    pending += members(node.attr)
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                    pending += [(found, module) for found in module.get(node.id, ())]
    return _digest("\n".join(sorted(str(_meaning(node)) for node in reached)))


def of_states(path: Path) -> str:
    """Of the file's content, whatever its comments and layout; empty if there is none."""
    try:
        return _digest(yaml.safe_dump(yaml.safe_load(path.read_bytes()), sort_keys=True))
    except (OSError, yaml.YAMLError, ValueError, RecursionError):
        return ""
