"""Finds the images that are encoded in the text of a call."""

from __future__ import annotations

import base64
import io
import re
from collections.abc import Callable

from PIL import Image

#: A data URL, or the bare base64 of a PNG, JPEG, WebP or GIF. Gemini's client uses the alphabet
#: for URLs, with ``-`` and ``_``.
_ENCODED = re.compile(
    r"(?:data:image/[\w.+-]+;base64,|(?=(?:iVBORw0KGgo|/9j/|_9j_|UklGR|R0lGOD)[\w+/-]{40}))"
    r"([\w+/-]+(?:\r?\n[\w+/]{76}|(?<=[\w+/]{76})\r?\n[\w+/]+={0,2}$)*={0,2})",
    re.ASCII | re.MULTILINE,
)
#: What Pillow raises for data that is no image, or too large a one.
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def replace_images(text: str, replacement: Callable[[str], str]) -> str:
    """Return a text with each image replaced by what ``replacement`` makes of its base64."""
    return _ENCODED.sub(lambda found: replacement(found[1]), text)


def decoded(encoded: str) -> bytes:
    """Return the bytes of base64 in either alphabet, or none if it is malformed."""
    try:
        return base64.b64decode(encoded.replace("-", "+").replace("_", "/"))
    except ValueError:
        return b""


def media_type(image: bytes) -> str:
    """Return an image's type, such as ``image/png``, or no text if it cannot be read."""
    try:
        with Image.open(io.BytesIO(image)) as opened:
            return opened.get_format_mimetype() or ""
    except UNREADABLE:
        return ""
