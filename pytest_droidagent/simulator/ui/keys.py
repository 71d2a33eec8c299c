"""The keys that the phone knows by number."""

_KEYS = {
    "3": "HOME",
    "4": "BACK",
    "21": "DPAD_LEFT",
    "22": "DPAD_RIGHT",
    "29": "A",
    "31": "C",
    "50": "V",
    "52": "X",
    "61": "TAB",
    "62": "SPACE",
    "66": "ENTER",
    "67": "DEL",
    "112": "FORWARD_DEL",
    "113": "CTRL_LEFT",
    "122": "MOVE_HOME",
    "123": "MOVE_END",
    "277": "CUT",
    "278": "COPY",
    "279": "PASTE",
}


def key_name(code: str) -> str:
    """Return the bare name of a key that is given by number, or as ``KEYCODE_NAME``."""
    return _KEYS.get(code, code.removeprefix("KEYCODE_"))
