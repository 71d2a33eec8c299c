"""The rules of docs/architecture.md."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import pytest_droidagent

PACKAGE = Path(pytest_droidagent.__file__).parent
LAYERS = [
    *("core", "devices", "simulator", "tasks", "models", "agents", "androidworld", "storage"),
    *("states", "verify", "gate", "runner", "report", "plugin", "cli"),
]
ONLY_IN = {
    **dict.fromkeys(("pytest", "_pytest", "xdist", "syrupy"), "plugin"),
    **dict.fromkeys(("android_world", "android_env"), "androidworld"),
}


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_upwards(layer):
    allowed, wrong = LAYERS[: LAYERS.index(layer) + 1], []
    for path in (PACKAGE / layer).rglob("*.py"):
        for name in imports(path):
            top, _, rest = name.partition(".")
            downwards = top == PACKAGE.name and rest.partition(".")[0] not in allowed
            if downwards or ONLY_IN.get(top, layer) != layer:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert wrong == []


def test_the_public_names_are_kept():
    names = [
        "Action",
        "Device",
        "DeviceError",
        "Element",
        "Episode",
        "InvalidAction",
        "Journal",
        "Screen",
        "Task",
    ]
    assert [
        getattr(pytest_droidagent, name).__name__ for name in names
    ] == pytest_droidagent.__all__
