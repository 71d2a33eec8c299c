"""A request as a cassette holds it, and whether two requests ask the same."""

from __future__ import annotations

import base64
import difflib
import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from PIL import Image

from ..core.screen import below_status_bar
from ..core.secrets import mask

#: An image is known by the brightness of each half of each band, below the status bar.
_BANDS = 32
#: How many bands may differ: enough for a clock in a widget, or a blinking cursor.
_RESTLESS_BANDS = 3
#: A data URL, or the bare base64 of a PNG, JPEG, WebP or GIF.
_ENCODED = re.compile(
    r"(?:data:image/[\w.+-]+;base64,|(?=(?:iVBORw0KGgo|/9j/|UklGR|R0lGOD)[\w+/]{40}))"
    r"([\w+/]+(?:\r?\n[\w+/]{76}|(?<=[\w+/]{76})\r?\n[\w+/]+={0,2}$)*={0,2})",
    re.ASCII | re.MULTILINE,
)
_SKETCH = re.compile(r"<image (\d+x\d+) ([0-9a-f]+)>")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:day|sday|nesday|rsday|urday)?,? "
_CLOCK = re.compile(
    r"(?<!\d)\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?(?!\d)(?:(?:\s|\\u202f)?[AaPp][Mm]\b)?"
    r"|\b\d{4}-\d\d-\d\d(?!\d)"
    rf"|\b(?:{_WEEKDAY})?(?:{_MONTH} +\d{{1,2}}|\d{{1,2}} {_MONTH})\b(?:,? \d{{4}}\b)?"
)
_DIFF_LINES, _DIFF_WIDTH = 40, 160


def without_images(text: str) -> str:
    return _ENCODED.sub(lambda found: _sketch(found[1]), text)


@lru_cache(maxsize=8)  # agents send their last few screenshots again
def _sketch(encoded: str) -> str:
    try:
        with Image.open(io.BytesIO(base64.b64decode(encoded))) as image:
            grey = below_status_bar(image.convert("L"))
            bands = grey.resize((2, _BANDS), Image.Resampling.BOX).tobytes().hex()
            return f"<image {image.width}x{image.height} {bands}>"
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return "<image>"


def readable(value: Any) -> Any:
    """With no secret and no image, and with a text of several lines as a list of them."""
    if isinstance(value, dict):
        return {key: readable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [readable(item) for item in value]
    if isinstance(value, str):
        text = mask(without_images(value))
        return text.split("\n") if "\n" in text else text
    return value


class Likeness:
    """What of a readable request has to stay the same for its answer to be replayed."""

    def __init__(self, request: Any, ignored: Sequence[re.Pattern[str]] = ()) -> None:
        self._ignored = ignored
        self._images: list[bytes] = []
        self.lines = list(self._flatten(request, ""))

    def _flatten(self, value: Any, path: str) -> Iterator[str]:
        if isinstance(value, dict) and value:
            for key in sorted(value):
                yield from self._flatten(value[key], f"{path}.{key}" if path else key)
        elif isinstance(value, list) and value:
            for index, item in enumerate(value):
                # Lines go unnumbered, so that one more of them is one line of difference.
                yield from self._flatten(
                    item, path if isinstance(item, str) else f"{path}[{index}]"
                )
        elif not isinstance(value, str):
            yield f"{path} = {json.dumps(value)}"
        elif (text := self._steady(value)) or not value:
            yield f"{path}: {text}"

    def _steady(self, text: str) -> str:
        text = mask(text)
        for pattern in self._ignored:
            text = pattern.sub("", text)
        self._images += [
            bytes.fromhex(bands[: len(bands) & ~1]) for _, bands in _SKETCH.findall(text)
        ]
        return _CLOCK.sub("<time>", _SKETCH.sub(r"<image \1>", text))

    def _changed_bands(self, other: Likeness) -> list[int]:
        return [
            len({i // 2 for i, (a, b) in enumerate(zip(*pair, strict=False)) if abs(a - b) > 1})
            for pair in zip(self._images, other._images, strict=False)
        ]

    def matches(self, other: Likeness) -> bool:
        if self.lines != other.lines:
            return False
        return all(count <= _RESTLESS_BANDS for count in self._changed_bands(other))

    def difference(self, recorded: Likeness) -> str:
        if self.lines == recorded.lines:
            return "\n".join(
                f"The text is the same, but image {number} differs in {count} of {_BANDS} bands."
                for number, count in enumerate(self._changed_bands(recorded), 1)
                if count > _RESTLESS_BANDS
            )
        old, new = _folded(recorded.lines), _folded(self.lines)
        lines = list(difflib.unified_diff(old, new, "recorded", "sent", n=1, lineterm=""))
        more = [f"... and {len(lines) - _DIFF_LINES} more lines"] * (len(lines) > _DIFF_LINES)
        return "\n".join(lines[:_DIFF_LINES] + more)


def _folded(lines: list[str]) -> list[str]:
    """A prompt can be one long line, with the change at its far end."""
    return [line[i : i + _DIFF_WIDTH] for line in lines for i in range(0, len(line), _DIFF_WIDTH)]
