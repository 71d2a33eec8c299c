"""A request as a cassette holds it, and whether two requests ask the same."""

from __future__ import annotations

import difflib
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from PIL import Image

from ..core.comparison import (
    SKETCH_BANDS,
    count_differing_bands,
    same_sketch,
    sketch,
)
from ..core.secrets import mask
from .images import UNREADABLE, decoded, replace_images
from .times import TIME, Change, TimeRule, times_in

_IMAGE_MARKER = re.compile(r"<image (\d+x\d+) ([0-9a-f]+)>")
#: How much of a difference is shown.
_DIFF_LINES = 40
_DIFF_WIDTH = 160


def without_images(text: str) -> str:
    """Return a text with each encoded image replaced by its size and its sketch."""
    return replace_images(text, _image_marker)


@lru_cache(maxsize=8)  # agents send their last few screenshots again
def _image_marker(encoded: str) -> str:
    try:
        with Image.open(io.BytesIO(decoded(encoded))) as image:
            return f"<image {image.width}x{image.height} {sketch(image).hex()}>"
    except UNREADABLE:
        return "<image>"


def readable(value: Any, hide_images: Callable[[str], str] = without_images) -> Any:
    """Return JSON data with no secret and no image, and each text of several lines as a list."""
    if isinstance(value, dict):
        return {key: readable(item, hide_images) for key, item in value.items()}
    if isinstance(value, list):
        return [readable(item, hide_images) for item in value]
    if isinstance(value, str):
        text = mask(hide_images(value))
        return text.split("\n") if "\n" in text else text
    return value


class ComparableRequest:
    """The parts of a readable request that must stay the same for its answer to be replayed."""

    def __init__(self, request: Any, ignored: Sequence[re.Pattern[str]] = ()) -> None:
        self._ignored = ignored
        self._sketches: list[bytes] = []
        self._exact_lines = list(self._flatten(request, ""))
        self._lines = [TIME.sub("<time>", line) for line in self._exact_lines]

    def _flatten(self, value: Any, path: str) -> Iterator[str]:
        """Yield a line for each text or other plain value, with the path that leads to it."""
        if isinstance(value, dict) and value:
            for key in sorted(value):
                yield from self._flatten(value[key], f"{path}.{key}" if path else key)
        elif isinstance(value, list) and value:
            for index, item in enumerate(value):
                # Lines go unnumbered, so that one more of them is one line of difference.
                item_path = path if isinstance(item, str) else f"{path}[{index}]"
                yield from self._flatten(item, item_path)
        elif isinstance(value, str):
            text = self._without_what_may_differ(value)
            if text or not value:  # a line that is wholly ignored may come or go
                yield f"{path}: {text}"
        else:
            yield f"{path} = {json.dumps(value)}"

    def _without_what_may_differ(self, text: str) -> str:
        """Take secrets and ignored text out of a text, and set its sketches aside."""
        text = mask(text)
        for pattern in self._ignored:
            text = pattern.sub("", text)
        for _size, digits in _IMAGE_MARKER.findall(text):
            if len(digits) % 2:  # an ignored pattern took some away
                digits = digits[:-1]
            self._sketches.append(bytes.fromhex(digits))
        return _IMAGE_MARKER.sub(r"<image \1>", text)

    def matches(self, recorded: ComparableRequest, is_clock: TimeRule) -> bool:
        """Whether both ask the same, with images that look alike, but for what clocks show."""
        if self._lines != recorded._lines or self._lines_with_other_times(recorded, is_clock):
            return False
        pairs = zip(self._sketches, recorded._sketches, strict=False)
        return all(same_sketch(ours, theirs) for ours, theirs in pairs)

    def _lines_with_other_times(self, recorded: ComparableRequest, is_clock: TimeRule) -> list[int]:
        """Return the lines in which a time has changed that is no clock's. All else is equal."""
        if self._exact_lines == recorded._exact_lines:
            return []
        all_recorded = set(times_in("\n".join(recorded._exact_lines)))
        found = []
        for number, line in enumerate(self._exact_lines):
            pairs = zip(times_in(recorded._exact_lines[number]), times_in(line), strict=False)
            changes = {(old, new) for old, new in pairs if old != new}
            if not all(is_clock(Change(old, new, all_recorded)) for old, new in changes):
                found.append(number)
        return found

    def difference(self, recorded: ComparableRequest, is_clock: TimeRule) -> str:
        """Return the lines that differ from a recorded request, or else the images that do."""
        old = list(recorded._lines)
        new = list(self._lines)
        if old == new:
            for number in self._lines_with_other_times(recorded, is_clock):
                old[number] = recorded._exact_lines[number]
                new[number] = self._exact_lines[number]
        if old == new:
            return "\n".join(self._differing_images(recorded))
        diff = difflib.unified_diff(
            _folded(old), _folded(new), "recorded", "sent", n=1, lineterm=""
        )
        lines = list(diff)
        shown = lines[:_DIFF_LINES]
        if len(lines) > _DIFF_LINES:
            shown.append(f"... and {len(lines) - _DIFF_LINES} more lines")
        return "\n".join(shown)

    def _differing_images(self, recorded: ComparableRequest) -> Iterator[str]:
        pairs = zip(self._sketches, recorded._sketches, strict=False)
        for number, (ours, theirs) in enumerate(pairs, 1):
            if not same_sketch(ours, theirs):
                yield (
                    f"The text is the same, but image {number} differs in "
                    f"{count_differing_bands(ours, theirs)} of {SKETCH_BANDS} bands."
                )


def _folded(lines: list[str]) -> list[str]:
    """Break long lines, since a prompt can be one line with the change at its far end."""
    folded = []
    for line in lines:
        for start in range(0, len(line), _DIFF_WIDTH):
            folded.append(line[start : start + _DIFF_WIDTH])
    return folded
