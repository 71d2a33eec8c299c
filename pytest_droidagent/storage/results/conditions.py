"""Whether two sets of results were made alike. Each difference reads "what old, not new"."""

from ...core.words import listed
from .result_set import ResultSet


def differences(old: ResultSet, new: ResultSet) -> list[str]:
    """List what makes their trials incomparable. Other tools' results show no difference."""
    before = old.conditions
    now = new.conditions
    if before is None or now is None:
        return []
    found = []
    if not set(before.suites) & set(now.suites):
        found.append(f"suite {listed(before.suites)}, not {listed(now.suites)}")
    if before.seed != now.seed:
        found.append(f"seed {before.seed}, not {now.seed}")
    if before.devices and not set(now.devices) <= set(before.devices):
        found.append(f"kind of device {listed(before.devices)}, not {listed(now.devices)}")
    budgets = _changed_budgets(old, new)
    if before.max_steps != now.max_steps:
        own = "each task's own"
        found.append(
            f"step budget (--droid-max-steps) {before.max_steps or own}, not {now.max_steps or own}"
        )
    elif budgets:
        found.append(f"another step budget for {listed(budgets)}")
    for name, value in before.scoring.items():
        if name in now.scoring and now.scoring[name] != value:
            found.append(f"score setting {name}={value:g}, not {now.scoring[name]:g}")
    return found


def _changed_budgets(old: ResultSet, new: ResultSet) -> list[str]:
    changed = []
    for key, task in new.tasks.items():
        before = old.tasks[key].max_steps if key in old.tasks else None
        if before and task.max_steps and before != task.max_steps:
            changed.append(f"{key.task} ({before}, not {task.max_steps})")
    return changed


def agent_differences(old: ResultSet, new: ResultSet) -> list[str]:
    """List how their agents and models differ.

    Such trials may be compared, but not kept side by side as one agent's.
    """
    if old.conditions is None or new.conditions is None:
        return []
    compared = [
        ("agent", old.conditions.agent, new.conditions.agent),
        ("model", old.conditions.model, new.conditions.model),
    ]
    # A project's own ``agent`` fixture shows only in the episodes.
    new_agents = {key.variant: task.agent for key, task in new.tasks.items() if task.agent}
    for key, task in old.tasks.items():
        if task.agent and key.variant in new_agents:
            compared.append(("agent", task.agent, new_agents[key.variant]))
    found = []
    for what, before, now in compared:
        difference = f"{what} {before or 'none'}, not {now or 'none'}"
        if before != now and difference not in found:
            found.append(difference)
    return found + _called_model_differences(old, new)


def _called_model_differences(old: ResultSet, new: ResultSet) -> list[str]:
    """List the variants' changes of model. A model that only some tasks need is no change."""
    found = []
    for variant in new.variants:
        before = old.models(key for key in old.tasks if key.variant == variant)
        now = new.models(key for key in new.tasks if key.variant == variant)
        if not (set(before) <= set(now) or set(now) <= set(before)):
            found.append(f"calls to {listed(before)}, not {listed(now)}")
    return found
