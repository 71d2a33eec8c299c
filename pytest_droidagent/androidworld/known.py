"""What is known to be wrong with android_world's tasks, at commit d9c569f."""

from ..core.episode import Episode
from .loading import FAMILIES

#: Their set-up brings about the very state that the goal asks for.
ALREADY_DONE = frozenset(
    f"System{goal}Verify"
    for goal in (
        "BluetoothTurnOff",
        "BluetoothTurnOn",
        "BrightnessMax",
        "BrightnessMin",
        "WifiTurnOff",
        "WifiTurnOn",
    )
)


def passes_idle(episode: Episode) -> bool:
    """Whether this instance is known to pass with no action."""
    if episode.suite not in FAMILIES:
        return False
    if episode.task == "RecipeDeleteMultipleRecipesWithConstraint":
        return episode.params.get("row_objects") == []  # at this seed no recipe has the ingredient
    return episode.task in ALREADY_DONE
