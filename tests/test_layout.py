"""The rules of docs/reference/architecture.md."""

import ast
from graphlib import TopologicalSorter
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


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def test_no_imports_go_round_in_a_circle():
    """Imports inside functions count too, and those for types alone."""
    modules = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    graph = {}
    for module, path in modules.items():
        named = {name if name in modules else name.rpartition(".")[0] for name in imports(path)}
        graph[module] = (named & modules.keys()) - {module}
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)


def test_private_names_of_pytest_are_used_in_one_module():
    users = [
        module_name(path)
        for path in PACKAGE.rglob("*.py")
        if any(name.startswith("_pytest.") for name in imports(path))
    ]
    assert users == ["pytest_droidagent.plugin.internals"]


def test_the_public_names_are_kept():
    names = [
        "Action",
        "Device",
        "DeviceError",
        "Element",
        "Emulator",
        "Episode",
        "InvalidAction",
        "Journal",
        "Result",
        "Run",
        "Screen",
        "Step",
        "Task",
        "read_run",
    ]
    assert [
        getattr(pytest_droidagent, name).__name__ for name in names
    ] == pytest_droidagent.__all__
