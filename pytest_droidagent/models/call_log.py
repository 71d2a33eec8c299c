"""An episode's ``calls.jsonl``: what each model was asked, and what it replied."""

from __future__ import annotations

import hashlib
import mimetypes
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import ModelError
from ..core.files import to_json, write_bytes
from .calls import Answer, Call
from .dialects import dialect_of
from .images import decoded, media_type, replace_images

VERSION = 1
FILE = "calls.jsonl"
#: What stands for an image until its file is known.
_PENDING_IMAGE = re.compile(rb"<image ([0-9a-f]{64})>")
#: Takes a call's whole answer or the reason for none, its seconds and its cost.
LogOutcome = Callable[[Answer | ModelError, float, float | None], None]


class CallLog:
    """Collects the calls of one episode, with each distinct image once."""

    def __init__(self) -> None:
        #: Gives the step that the agent is working on. That is 0 while the agent is built.
        self.current_step: Callable[[], int] = lambda: 0
        self._lines: list[dict[str, Any]] = []
        #: By the digest of their content.
        self._images: dict[str, bytes] = {}

    def begin(self, call: Call) -> LogOutcome:
        """Add a line for a call that has no answer yet, and return what completes it."""
        line: dict[str, Any] = {
            "format": "droidagent-call",
            "version": VERSION,
            "step": self.current_step(),
            "role": call.role,
            "model": dialect_of(call).model(call),
            "to": f"{call.method} {call.path}",
            "status": None,
            "error": "the call was not answered",
            "seconds": None,
            "usage": None,
            "cost": None,
            "reply": None,
            "prompt": self._without_images(call.body),
            "response": None,
        }
        self._lines.append(line)
        return partial(self._finish, line, call)

    def _finish(
        self,
        line: dict[str, Any],
        call: Call,
        outcome: Answer | ModelError,
        seconds: float,
        cost: float | None,
    ) -> None:
        """Fill in a call's line with its whole answer, or with why there was none."""
        line["seconds"] = seconds
        if isinstance(outcome, ModelError):
            line["error"] = str(outcome)
            return
        dialect = dialect_of(call)
        tokens = dialect.tokens(outcome)
        line["status"] = outcome.status
        line["error"] = outcome.outage
        line["usage"] = asdict(tokens) if tokens else None
        line["cost"] = cost
        line["reply"] = self._without_images(dialect.reply(outcome))
        if dialect.purpose(call) != "embeddings":  # thousands of numbers, which nobody reads
            line["response"] = self._without_images(list(filter(None, outcome.objects)))

    def _without_images(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: self._without_images(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self._without_images(value) for value in data]
        if isinstance(data, str):
            return replace_images(data, self._keep_image)
        return data

    def _keep_image(self, encoded: str) -> str:
        image = decoded(encoded)
        if not image:
            return "<image>"
        digest = _digest(image)
        self._images[digest] = image
        return f"<image {digest}>"

    def write(self, folder: Path, screenshots: Iterable[Path]) -> None:
        """Write the log, if there was a call, and the images that are not among the screenshots."""
        if not self._lines:
            return
        lines = b"".join(to_json(line) for line in list(self._lines))
        files = self._write_images(folder, screenshots)

        def name_file(pending: re.Match[bytes]) -> bytes:
            file = files.get(pending[1].decode())
            return f"<image {file}>".encode() if file else pending[0]

        write_bytes(folder / FILE, _PENDING_IMAGE.sub(name_file, lines))

    def _write_images(self, folder: Path, screenshots: Iterable[Path]) -> dict[str, str]:
        """Return each image's file by its digest, and write those that the folder lacks."""
        if not self._images:
            return {}
        files = {}
        for path in set(screenshots):
            files[_digest(path.read_bytes())] = path.relative_to(folder).as_posix()
        for number, (digest, image) in enumerate(list(self._images.items())):
            if digest not in files:
                suffix = mimetypes.guess_extension(media_type(image)) or ".bin"
                files[digest] = f"images/{number:03}{suffix}"
                write_bytes(folder / files[digest], image)
        return files


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
