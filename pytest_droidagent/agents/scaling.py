"""Finds the scale of an agent's coordinates."""

from ..core.coordinates import PIXELS, Scale
from ..core.episode import Episode


def scale_of(agent: object, option: Scale | None, episode: Episode) -> Scale:
    """Return the scale that the agent's ``coordinates`` names, or else the option's.

    The agent knows best, and a run may compare agents with different scales. Whatever is passed
    over is said in the episode's notes.
    """
    attribute = getattr(agent, "coordinates", None)
    if attribute is None:
        return option or PIXELS
    if not isinstance(attribute, str | int | float | tuple):
        # Such an agent means something else by the name, like a list of places.
        episode.add_note(f"The agent's coordinates is a {type(attribute).__name__}, and no scale.")
        return option or PIXELS
    try:
        scale = Scale.parse(attribute)
    except ValueError as error:
        raise ValueError(f"the agent's coordinates: {error}") from None
    if option and option != scale:
        episode.add_note(f"The agent's own coordinates, {scale}, were used in place of {option}.")
    return scale
