"""The tests' stand-in emulator, with screens that cost next to nothing to send, read and store.

Decoding full screenshots and trees would take most of the soak's time, and test nothing more.
"""

import io
from functools import cache

from PIL import Image

from pytest_droidagent.simulator.ui import draw, dump
from tests.support import emulator

SIZE = (54, 120)


@cache
def _plain_png(color):
    png = io.BytesIO()
    Image.new("RGB", SIZE, color).save(png, "PNG")
    return png.getvalue()


def screenshot(frame):
    """Give a small picture in the color of the app in front."""
    return _plain_png(frame.accent)


def hierarchy(frame, hints):
    """Give a tree of one button, which names the app in front."""
    return (
        "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"0\">"
        f'<node class="android.widget.Button" package="{frame.package}" text="{frame.package}" '
        'clickable="true" enabled="true" bounds="[0,0][1080,2400]"/></hierarchy>'
    ).encode()


if __name__ == "__main__":
    draw.screenshot = screenshot
    dump.hierarchy = hierarchy
    emulator.main()
