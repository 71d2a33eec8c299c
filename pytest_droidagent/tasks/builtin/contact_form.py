"""Reads the contact editor's form from the screen, with hints or without them."""

from itertools import pairwise

from ...core.screen import Element, Screen
from ...devices.device import Device
from .address_book import Person, digits


def shows(device: Device, person: Person, label: str) -> bool:
    """Whether the form is open, and holds this name and this number with this label."""
    screen = device.observe()
    if not _boxes(screen):
        return False
    screen = _uncover_top(device, screen)
    return _has_name(screen, person) and _has_number(screen, person.number, label)


def _uncover_top(device: Device, screen: Screen) -> Screen:
    """Hide the keyboard and scroll up, if need be. A tree holds only what is in sight."""
    if "mInputShown=true" in device.shell("dumpsys input_method | grep mInputShown"):
        device.act({"action_type": "navigate_back"})
        screen = device.observe()
    if screen.find(description="Add contact photo") is None:
        device.act({"action_type": "scroll", "direction": "up"})
        screen = device.observe()
    return screen


def _is_box(node: Element) -> bool:
    return node.class_name.endswith("EditText")


def _is_label_menu(node: Element) -> bool:
    return node.class_name.endswith("Spinner")


def _boxes(screen: Screen) -> list[Element]:
    return [node for node in screen.nodes if _is_box(node)]


def _has_name(screen: Screen, person: Person) -> bool:
    """Whether each name is in its box. Without hints, those are the form's first two."""
    boxes = _boxes(screen)
    texts = {box.hint: box.text.strip() for box in boxes if box.hint}
    if texts:
        return texts.get("First name") == person.first and texts.get("Last name") == person.last
    return [box.text.strip() for box in boxes[:2]] == [person.first, person.last]


def _has_number(screen: Screen, number: str, label: str) -> bool:
    """Whether a box holds the number, and the menu after it is a phone's with this label."""
    fields = [node for node in screen.nodes if _is_box(node) or _is_label_menu(node)]
    menus = [node for node in fields if _is_label_menu(node)]
    for box, menu in pairwise(fields):
        if digits(box.text) != digits(number) or menu not in menus:
            continue
        if menu.description == f"{label} Phone":
            return True
        # The app does not always describe the menu. The phone's comes before the email's.
        if not menu.description and menu is menus[0] and menu.text == label:
            return True
    return False
