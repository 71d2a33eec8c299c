"""Finds the steps at which an episode got nowhere."""

from .episode import Episode


def stalled_steps(episode: Episode) -> list[int]:
    """Indices of valid steps that changed nothing, or did again what was done on that screen."""
    stalled = []
    earlier: dict[object, list[int]] = {}
    for index, (step, screen) in enumerate(zip(episode.steps, episode.screens, strict=False)):
        if step.error or not step.action or step.action.action_type in ("status", "answer"):
            continue
        twins = earlier.setdefault((screen.fingerprint, step.action), [])
        repeated = any(screen.same_as(episode.screens[twin]) for twin in twins)
        if repeated or episode.changed(index) is False:
            stalled.append(index)
        twins.append(index)
    return stalled
