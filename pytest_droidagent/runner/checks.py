"""What is checked before a run starts. Each function raises ``UsageError``."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ..agents.blackbox.command import Command
from ..androidworld import loading
from ..core import secrets
from ..core.errors import UsageError
from ..core.settings import Settings
from ..models.service import Service
from . import agents, cassettes, options, since, sources
from .option import Option, OptionValues
from .plan import PlannedItem

SHORTEST_SECRET = 4


def declare_secrets(values: OptionValues, more: Iterable[object]) -> None:
    """Have the variables of ``--droid-secret``, and these values, masked in all stored text."""
    from_variables = [os.environ.get(name) for name in values[options.SECRET]]
    for value in [*from_variables, *more]:
        if not value:
            continue
        if len(str(value)) < SHORTEST_SECRET:
            raise UsageError(
                f"a secret of under {SHORTEST_SECRET} characters cannot be masked: "
                "it would be found in the names of tasks and files too"
            )
        secrets.declare(str(value))


def check_playable(values: OptionValues, settings: Settings, plan: Sequence[PlannedItem]) -> None:
    """Check that this machine has all that the planned items need."""
    _check_agents(values, settings, plan)
    _check_metering(values, plan)
    for name in values[options.SECRET]:
        if name not in os.environ:  # it is not named, as it may be the value, given by mistake
            raise UsageError(f"{options.SECRET.flag} takes the name of a variable that is set")
    device = sources.request_of(values).device
    if values[options.OBSERVE] == "forwarder":
        if sources.is_simulated(device):
            raise UsageError(f"{options.OBSERVE.flag} forwarder needs an emulator, and not sim")
        loading.load("env.env_launcher")


def check_nothing_is_judged(values: OptionValues) -> None:
    """Refuse a gate or a baseline on a recording, where no check has run."""
    for option in options.judging_options(values):
        remedy = "Leave it out" if values.is_typed(option) else f"Clear it with -o {option.key}="
        raise UsageError(
            f"{values.spelling_of(option)} needs a device: results on a recording are no success "
            f"rate, so they neither pass a gate nor enter a baseline. {remedy}"
        )


def _check_agents(values: OptionValues, settings: Settings, plan: Sequence[PlannedItem]) -> None:
    for name in {item.agent for item in plan} - {""}:
        agents.resolve(name, settings)
        if name and agents.is_command(name):
            Command.parse(name).program(values.base_of(options.AGENT))
    if not (sources.is_recorded(values[options.DEVICE]) or since.applies(values)):
        check_key(values, plan)


def check_key(values: OptionValues, plan: Sequence[PlannedItem]) -> None:
    """Check that there is a key, if a built-in agent is to call its model for one of the items."""
    for item in plan:
        if agents.calls_model(item.agent) and not cassettes.replays(values, item.key):
            Service.find(values.working_folder, values.root)
            return


def _check_metering(values: OptionValues, plan: Sequence[PlannedItem]) -> None:
    if not values[options.UNMETERED]:
        cassettes.check(values, plan)
        return
    need_the_proxy: list[Option[Any]] = [options.MAX_TOKENS, options.MAX_COST, options.RECORD]
    for option in need_the_proxy:
        if values[option] != option.default:
            raise UsageError(
                f"{option.flag} needs the proxy that {options.UNMETERED.flag} turns off"
            )
