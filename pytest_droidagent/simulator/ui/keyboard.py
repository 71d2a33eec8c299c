"""The soft keyboard, which covers the lower part of a realistic phone's screen."""

from collections.abc import Callable
from functools import partial

from .view import FAINT, HEIGHT, PAPER, WHOLE_SCREEN, WIDTH, Placed, Style, View, place

PACKAGE = "com.google.android.inputmethod.latin"
TOP = 1517
_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_WIDTH = WIDTH // 10
_KEY_HEIGHT = 160


def layout(on_key: Callable[[str], object]) -> Placed:
    """Return the keyboard's window. A tap on a key passes its letter to ``on_key``."""
    keys = []
    for row, letters in enumerate(_ROWS):
        margin = (WIDTH - len(letters) * _KEY_WIDTH) // 2
        top = 130 + row * _KEY_HEIGHT
        for column, letter in enumerate(letters):
            box = (margin + column * _KEY_WIDTH + 5, top, _KEY_WIDTH - 10, _KEY_HEIGHT - 20)
            key = View("FrameLayout", box, description=letter, caption=letter)
            key.style = Style(52, align="center", fill=PAPER, radius=14)
            key.on_click = partial(on_key, letter)
            keys.append(key)
    board = View("FrameLayout", (0, TOP, WIDTH, HEIGHT - TOP), keys, id="keyboard_holder")
    board.style = Style(fill=FAINT)
    return place(board, {}, 0, 0, WHOLE_SCREEN)
