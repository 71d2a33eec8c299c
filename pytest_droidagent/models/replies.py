"""Answers an agent's model calls from the ``calls.jsonl`` of stored episodes."""

from __future__ import annotations

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from PIL import Image

from ..core.files import inside
from ..core.screen import below_status_bar
from . import call_log
from .call_log import LoggedCall
from .calls import Call
from .cassette import Cassette, CassetteMiss, Exchange, Player
from .images import UNREADABLE, decoded, replace_images
from .matching import ComparableRequest, readable

_IMAGE_FILE = re.compile(r"<image ((?:screens|images)/[\w.]+)>")


class RecordedReplies(Player):
    """Gives each logged answer of these episodes once, to a request that is the logged one.

    Unlike a cassette, it compares images pixel by pixel below the status bar.
    """

    def __init__(self, episodes: Sequence[Path], ignored: Sequence[re.Pattern[str]] = ()) -> None:
        cassette = Cassette(calls=[])
        for folder in episodes:
            for logged in call_log.answered_calls(folder):
                cassette.calls.append(_exchange_of(logged, folder))
                cassette.variables = logged.variables
                cassette.api_version = cassette.api_version or logged.api_version
        self._load(cassette, ignored)

    def _request_of(self, call: Call) -> dict[str, Any]:
        request = call_log.request_of(call)
        return dict(readable(request, partial(replace_images, replacement=_marker_of_encoded)))

    def _miss(self, call: Call, sent: ComparableRequest) -> CassetteMiss:
        if not self.cassette.calls:
            return CassetteMiss("the agent called a model, and the recording holds no call.")
        return CassetteMiss(f"model {self._explain(call, sent, 'the recording')}")


def _exchange_of(logged: LoggedCall, folder: Path) -> Exchange:
    def with_markers(text: str) -> str:
        return _IMAGE_FILE.sub(lambda found: _marker_of_file(inside(folder, found[1])), text)

    return Exchange(
        role=logged.role,
        request=readable(logged.request, with_markers),
        status=logged.status or 200,
        response=logged.whole_response or "",
        seconds=logged.seconds or 0,
        cost=logged.cost,
    )


def _marker_of_file(path: Path) -> str:
    try:
        return _marker_of(path.read_bytes())
    except OSError:
        return f"<the missing image {path.name}>"


def _marker_of_encoded(encoded: str) -> str:
    image = decoded(encoded)
    return _marker_of(image) if image else "<image>"


@lru_cache(maxsize=32)  # a request mostly holds the very file that was recorded
def _marker_of(data: bytes) -> str:
    """Return a text that two images share only if they are the same below the status bar."""
    try:
        with Image.open(io.BytesIO(data)) as image:
            size = f"{image.width}x{image.height}"
            pixels = below_status_bar(image).convert("RGB").tobytes()
    except UNREADABLE:
        size = "unreadable"
        pixels = data
    digest = base64.b32encode(hashlib.sha256(pixels).digest()).decode()[:16]
    return f"<image {size}, pixels {digest}>"
