"""What is known of android_world's tasks, at commit d9c569f."""

from collections.abc import Mapping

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

#: The task whose second app only its instance names.
NAMES_AN_APP = "TurnOnWifiAndOpenApp"
#: The simulated phone's edition, which baselines record. Raise it when an app brings new tasks.
SIMULATOR_EDITION = 2
#: For each edition after the first, how the names of the tasks that it brought begin.
_TASKS_BY_EDITION = {2: ("MarkorCreateNoteAndSms", "Recipe", "SimpleCalendar", "SimpleSms")}
#: How the names of the tasks begin for which the simulated phone lacks an app.
_LACKING_AN_APP = (
    *("AudioRecorder", "Browser", "Camera", "Clock", "ExpenseAddMultipleFromGallery"),
    *("MarkorCreateNoteFromClipboard", "MarkorTranscribe", "Notes", "OpenApp", "OsmAnd"),
    *("RecipeAddMultipleRecipesFromImage", "Retro", "SaveCopyOfReceipt", "SimpleDraw"),
    *("SimpleSmsSendClipboardContent", "SportsTracker", "SystemCopyToClipboard", "Tasks", "Vlc"),
)


def simulator_lacks(task: str) -> bool:
    """Tell whether the simulated phone lacks one of a task's apps."""
    return task.startswith(_LACKING_AN_APP)


def simulator_edition_of(task: str) -> int:
    """Return the first edition of the simulated phone that can run a task that runs today."""
    for edition, beginnings in _TASKS_BY_EDITION.items():
        if task.startswith(beginnings):
            return edition
    return 1


def passes_idle(episode: Episode) -> bool:
    """Whether this instance is known to pass with no action."""
    if episode.suite not in FAMILIES:
        return False
    if episode.task == "RecipeDeleteMultipleRecipesWithConstraint":
        return episode.params.get("row_objects") == []  # at this seed no recipe has the ingredient
    return episode.task in ALREADY_DONE


def expects_a_wrong_answer(task: str, params: Mapping[str, object]) -> bool:
    """Whether this instance of a question fails the answer that the screens give."""
    # One of its twenty times puts the "next" event at the start of today, and not of tomorrow.
    return task == "SimpleCalendarNextEvent" and params["time"] == "12:00am"
