"""Whether two samples were made in the same way. Each difference reads "what: old, not new"."""

from ...core.words import listed
from .sample import Sample


def differences(old: Sample, new: Sample) -> list[str]:
    """What makes their trials incomparable. Other tools' results do not say."""
    if not (old.conditions and new.conditions):
        return []
    before, now, found = old.conditions, new.conditions, []
    if not set(before.suites) & set(now.suites):
        found.append(f"suite {listed(before.suites)}, not {listed(now.suites)}")
    if before.seed != now.seed:
        found.append(f"seed {before.seed}, not {now.seed}")
    if before.devices and now.devices and not set(now.devices) <= set(before.devices):
        found.append(f"kind of device {listed(before.devices)}, not {listed(now.devices)}")
    if before.max_steps != now.max_steps:
        was, wanted = (c.max_steps or "each task's own" for c in (before, now))
        found.append(f"step budget (--droid-max-steps) {was}, not {wanted}")
    elif budgets := [
        f"{key.task} ({known.max_steps}, not {record.max_steps})"
        for key, record in new.tasks.items()
        if (known := old.tasks.get(key)) and known.max_steps and record.max_steps
        if known.max_steps != record.max_steps
    ]:
        found.append(f"another step budget for {listed(budgets)}")
    found += [
        f"score setting {name}={value:g}, not {now.scoring[name]:g}"
        for name, value in before.scoring.items()
        if now.scoring.get(name, value) != value
    ]
    return found


def other_agent(old: Sample, new: Sample) -> list[str]:
    """What forbids keeping their trials side by side, though it is the point of comparing them."""
    if not (old.conditions and new.conditions):
        return []
    agents = {key.variant: record.agent for key, record in new.tasks.items() if record.agent}
    pairs = [("agent", old.conditions.agent, new.conditions.agent)]
    pairs += [("model", old.conditions.model, new.conditions.model)]
    pairs += [  # a project's own ``agent`` fixture shows only in the episodes
        ("agent", record.agent, agents[key.variant])
        for key, record in old.tasks.items()
        if record.agent and key.variant in agents
    ]
    found = (
        f"{what} {was or 'none'}, not {now or 'none'}" for what, was, now in pairs if was != now
    )
    return list(dict.fromkeys(found))
