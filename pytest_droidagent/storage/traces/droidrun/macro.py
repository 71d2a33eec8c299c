"""Joins ``macro.json``, the log of what the device did, to the calls that the agent made.

The macro does not say where a turn ends. But it has the device's own pixels, where the agent may
have given scaled ones, and it shows which of the calls in a piece of code were carried out.
"""

from ..parts import Json
from .turns import Call, Turn

#: The entry that each tool leaves in the macro.
_ENTRY_OF_TOOL = {
    "click": "tap",
    "click_at": "tap",
    "click_area": "tap",
    "long_press": "swipe",
    "long_press_at": "swipe",
    "swipe": "swipe",
    "drag": "drag",
    "type": "input_text",
    "type_text": "input_text",
    "type_secret": "input_text",
    "system_button": "button_press",
    "open_app": "start_app",
    "wait": "wait",
}
#: The other names that some releases give to these entries.
_SYNONYMS = {"key_press": "button_press", "type_secret": "input_text"}
_TOOL_OF_ENTRY = {
    "tap": "click",
    "input_text": "type",
    "button_press": "system_button",
    "start_app": "open_app",
}


def _kind(entry: Json) -> str:
    kind = str(entry.get("action_type"))
    return _SYNONYMS.get(kind, kind)


def attach(macro: list[Json], calls: list[Call]) -> bool:
    """Give each call its entries, and return whether the calls account for the whole macro.

    If they do not, any entry could be another call's, so the calls are left as they are.
    """
    shares = []
    position = 0
    for call in calls:
        shares.append(_entries_of(call, macro[position : position + 2]))
        position += len(shares[-1])
    if position < len(macro):
        return False

    unlogged = [call for call, share in zip(calls, shares, strict=True) if not share]
    unlogged = [call for call in unlogged if call.tool != "wait" and not call.error]
    if any(call.tool in _ENTRY_OF_TOOL and not call.is_from_code for call in unlogged):
        return True  # The macro lacks a call that is known to have been carried out.
    for call, share in zip(calls, shares, strict=True):
        call.logged = share
    if macro and all(call.tool for call in calls):
        for call in unlogged:
            if call.is_from_code:
                call.error = "the device's log does not have it"
    return True


def _entries_of(call: Call, upcoming: list[Json]) -> list[Json]:
    """Return those of the next entries that a call left. Typing into an element taps it first."""
    if call.error or call.tool not in _ENTRY_OF_TOOL:
        return []
    index = call.arguments.get("index")
    expected = [_ENTRY_OF_TOOL[call.tool]]
    if expected == ["input_text"] and index not in (None, -1):
        expected.insert(0, "tap")
    entries = upcoming[: len(expected)]
    if [_kind(entry) for entry in entries] != expected:
        return []
    if index is not None and entries[0].get("element_index", index) != index:
        return []
    return entries


def turns_of_macro(macro: list[Json]) -> list[Turn]:
    """Return a turn for each action of the macro, for a trajectory that has no events."""
    calls: list[Call] = []
    for entry in macro:
        tool = _TOOL_OF_ENTRY.get(_kind(entry), _kind(entry))
        logged = [entry]
        if tool == "type" and calls and calls[-1].tool == "click":  # It put the cursor there.
            logged = calls.pop().logged + logged
        calls.append(Call(tool, dict(entry), logged=logged))
    return [Turn([call]) for call in calls]
