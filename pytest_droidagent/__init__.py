"""Regression tests for Android GUI agents. Names outside ``__all__`` are private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents.journal import Journal
    from .core.action import Action
    from .core.episode import Episode, Step
    from .core.errors import DeviceError, InvalidAction
    from .core.result import Result
    from .core.screen import Element, Screen
    from .devices.device import Device
    from .plugin.emulator import Emulator
    from .storage.run import Run, read_run
    from .tasks.task import Task

__all__ = [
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

# pytest imports this package in every run, so each name is imported on first use.
_HOMES = {
    "Action": "core.action",
    "Device": "devices.device",
    "DeviceError": "core.errors",
    "Element": "core.screen",
    "Emulator": "plugin.emulator",
    "Episode": "core.episode",
    "InvalidAction": "core.errors",
    "Journal": "agents.journal",
    "Result": "core.result",
    "Run": "storage.run",
    "Screen": "core.screen",
    "Step": "core.episode",
    "Task": "tasks.task",
    "read_run": "storage.run",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
