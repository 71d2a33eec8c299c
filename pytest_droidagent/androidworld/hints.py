"""Refuses the tasks whose checks need the hints of text boxes, where trees have none."""

from ..core.errors import TaskError
from ..devices.device import Device

#: Their checks know a text box by ``hint_text`` alone.
_NEED_HINTS = ("ContactsNewContactDraft",)


def require(task: str, device: Device) -> None:
    """Raise if no agent could pass this task, as the device is now observed."""
    if task in _NEED_HINTS and not device.has_hints:
        raise TaskError(
            f"{task} cannot be judged on {device.serial}: its check needs the hints of text "
            "boxes, which this Android's `uiautomator dump` leaves out. "
            f"Use --droid-observe resident or forwarder, or --droid-exclude {task}."
        )
