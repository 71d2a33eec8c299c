"""Plans what is left to do, as a graph of subtasks, and puts it in order."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from pydantic import BaseModel, Field

from ...models.client import Client
from . import prompts
from .asking import Malformed, ask
from .memory import Memory
from .progress import Progress, Subtask
from .view import View


class Plan(BaseModel):
    # The manager's answer.
    reasoning: str = ""
    status: Literal["continue", "complete", "infeasible"]
    subtasks: list[Subtask] = Field([], max_length=50)


def order(subtasks: Sequence[Subtask], finished: Collection[str] = ()) -> list[Subtask]:
    """Return the subtasks with each after those that it needs, and otherwise as listed."""
    names = [subtask.name for subtask in subtasks]
    graph: TopologicalSorter[str] = TopologicalSorter()
    for subtask in subtasks:
        if names.count(subtask.name) > 1:
            raise Malformed(f"two subtasks are named {subtask.name!r}")
        graph.add(subtask.name)
        for earlier in subtask.after:
            if earlier in names:
                graph.add(subtask.name, earlier)
            elif earlier not in finished:
                raise Malformed(f"{subtask.name!r} comes after {earlier!r}, which is no subtask")
    try:
        graph.prepare()
    except CycleError as error:
        raise Malformed(f"the subtasks form a cycle: {' -> '.join(error.args[1])}") from None
    ready: list[str] = []
    ordered = []
    while graph.is_active():
        ready += graph.get_ready()
        first = min(ready, key=names.index)
        ready.remove(first)
        ordered.append(subtasks[names.index(first)])
        graph.done(first)
    return ordered


def plan(client: Client, memory: Memory, progress: Progress, view: View) -> Plan:
    """Return a plan whose subtasks are in order. If the model gives none, the old one stands."""

    def check(plan: Plan) -> None:
        if plan.status == "continue":
            if not plan.subtasks:
                raise Malformed('the status is "continue", but there are no subtasks')
            plan.subtasks = order(plan.subtasks, progress.finished)

    prompt = prompts.layout(
        advice=memory.advice,
        goal=progress.goal,
        from_similar_goals=memory.narratives(progress.goal),
        finished_subtasks=progress.finished,
        rest_of_the_last_plan=map(str, progress.queue),
        notes=progress.notes,
        latest_steps=progress.latest,
        earlier_trouble=progress.past_troubles,
        trouble=progress.trouble or "",
        screen=view.text,
    )
    try:
        return ask(client, "manager", prompts.MANAGER, prompt, Plan, view.images, check)
    except Malformed as error:
        rest = progress.queue or [Subtask(name="Reach the goal", detail=progress.goal)]
        return Plan(reasoning=f"No usable plan: {error}", status="continue", subtasks=rest)
