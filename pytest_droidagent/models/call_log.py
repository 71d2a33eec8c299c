"""An episode's ``calls.jsonl``: what each model was asked, and what it replied."""

from __future__ import annotations

import hashlib
import mimetypes
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ..core.errors import ModelError, UsageError
from ..core.files import check_version, complaints, to_json, write_bytes
from .calls import Answer, Call, json_object
from .dialects import dialect_of
from .images import decoded, media_type, replace_images
from .service import OPENAI_KEY

VERSION = 1
FILE = "calls.jsonl"
#: For the calls that ask no model anything, such as for a list of models. Only a replay reads it.
OTHER_FILE = "other_calls.jsonl"
#: The headers that change what a model does. No other is kept, and so no key.
_KEPT_HEADERS = ("anthropic-beta", "openai-beta")
#: What stands for an image until its file is known.
_PENDING_IMAGE = re.compile(rb"<image ([0-9a-f]{64})>")
#: Takes a call's whole answer or the reason for none, its seconds and its cost.
LogOutcome = Callable[[Answer | ModelError, float, float | None], None]


class CallLog:
    """Collects the calls of one episode, with each distinct image once."""

    def __init__(self) -> None:
        #: Gives the step that the agent is working on. That is 0 while the agent is built.
        self.current_step: Callable[[], int] = lambda: 0
        self._lines: dict[str, list[dict[str, Any]]] = {FILE: [], OTHER_FILE: []}
        #: By the digest of their content.
        self._images: dict[str, bytes] = {}

    def begin(self, call: Call, variables: Sequence[str] | None = None) -> LogOutcome:
        """Add a line for a call that has no answer yet, and return what completes it.

        ``variables`` are the names of the keys and endpoints that the agent was given.
        """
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
        extras = _extras_of(call)
        if extras:
            line["extras"] = extras
        if call.api_version:
            line["api_version"] = call.api_version
        if variables is not None and list(variables) != [OPENAI_KEY]:
            line["variables"] = list(variables)
        self._lines[FILE if dialect_of(call).purpose(call) else OTHER_FILE].append(line)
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
        line["error"] = outcome.outage if dialect.purpose(call) else None
        line["usage"] = asdict(tokens) if tokens else None
        line["cost"] = cost
        line["reply"] = self._without_images(dialect.reply(outcome))
        if dialect.purpose(call) != "embeddings":  # thousands of numbers, which nobody reads
            line["response"] = self._without_images(list(filter(None, outcome.objects)))
        if outcome.events is not None:
            line["raw"] = list(outcome.events)
        elif line["response"] != [json_object(outcome.data)] and _is_text(outcome):
            line["raw"] = outcome.data.decode(errors="replace")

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
        files = self._write_images(folder, screenshots)

        def name_file(pending: re.Match[bytes]) -> bytes:
            file = files.get(pending[1].decode())
            return f"<image {file}>".encode() if file else pending[0]

        for name, lines in self._lines.items():
            text = b"".join(to_json(line) for line in list(lines))
            if text:
                write_bytes(folder / name, _PENDING_IMAGE.sub(name_file, text))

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


def _is_text(answer: Answer) -> bool:
    return answer.headers.get("content-type", "text").startswith(("text", "application/json"))


def _extras_of(call: Call) -> dict[str, Any]:
    """Return what a call asks for outside its path and its JSON body."""
    extras = {
        "query": call.query,
        "deployment": call.deployment,
        "headers": {name: call.headers[name] for name in _KEPT_HEADERS if name in call.headers},
        "upload": _digest(call.data) if call.data and not call.body else None,
    }
    return {name: value for name, value in extras.items() if value}


def request_of(call: Call) -> dict[str, Any]:
    """Return all that the log keeps of a request, as ``LoggedCall.request`` gives it back."""
    return {"to": f"{call.method} {call.path}", "body": call.body, **_extras_of(call)}


class LoggedCall(BaseModel):
    """What a replay reads of a line of the log."""

    role: str
    to: str
    prompt: dict[str, Any]
    extras: dict[str, Any] = Field(default_factory=dict)
    api_version: str | None = None
    variables: list[str] | None = None
    status: int | None = Field(ge=200, lt=600)
    error: str | None
    seconds: float | None = Field(ge=0, allow_inf_nan=False)
    cost: float | None = Field(ge=0, allow_inf_nan=False)
    response: list[dict[str, Any]] | None
    #: A stream's events or a body's text, where ``response`` does not give them back.
    raw: list[str] | str | None = None

    @property
    def request(self) -> dict[str, Any]:
        return {"to": self.to, "body": self.prompt, **self.extras}

    @property
    def whole_response(self) -> dict[str, Any] | list[str] | str | None:
        """The answer as the agent got it, or ``None`` if the line does not hold all of it."""
        if self.raw is not None:
            return self.raw
        is_streamed = self.prompt.get("stream") or ":stream" in self.to
        if self.response and len(self.response) == 1 and not is_streamed:
            return self.response[0]
        return None


def answered_calls(folder: Path) -> list[LoggedCall]:
    """Read those of an episode's calls that can be answered again. Outages are left out.

    Raises ``UsageError`` if the log is damaged.
    """
    calls = _read(folder / FILE) + _read(folder / OTHER_FILE)
    return [call for call in calls if call.error is None and call.whole_response is not None]


def _read(path: Path) -> list[LoggedCall]:
    try:
        lines = path.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    calls = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        data = json_object(line)
        if not data:
            raise UsageError(f"{path}, line {number}: expected a JSON object")
        check_version(path, data.get("version"), VERSION)
        try:
            calls.append(LoggedCall.model_validate(data))
        except ValidationError as error:
            raise UsageError(f"{path}, line {number}: {complaints(error)}") from None
    return calls
