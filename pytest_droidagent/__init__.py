"""Regression tests for Android GUI agents. Names outside ``__all__`` are private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents.journal import Journal
    from .core.action import Action
    from .core.episode import Episode
    from .core.errors import DeviceError, InvalidAction
    from .core.screen import Element, Screen
    from .devices.device import Device
    from .tasks.task import Task

__all__ = [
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

# pytest imports this package in every run, so each name is imported on first use.
_HOMES = {
    "Action": "core.action",
    "Device": "devices.device",
    "DeviceError": "core.errors",
    "Element": "core.screen",
    "Episode": "core.episode",
    "InvalidAction": "core.errors",
    "Journal": "agents.journal",
    "Screen": "core.screen",
    "Task": "tasks.task",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
