"""Reads an episode's ``calls.jsonl`` as plain text: what each model was asked, and what it said."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..core.alignment import Moment
from ..core.errors import UsageError
from ..core.files import check_version, complaints
from ..models import call_log
from ..models.calls import Tokens, object_at, objects_in, text_of

#: The keys of a request that hold its instructions, and those that hold its conversation.
_INSTRUCTIONS = ("system", "instructions", "systemInstruction", "system_instruction")
_CONVERSATION = ("messages", "contents", "input", "prompt")
_IMAGE = re.compile(r"<image(?: [^\s<>]+)?>")


class Message(NamedTuple):
    """One part of a prompt, and who says it."""

    role: str
    text: str


@dataclass
class LoggedCall:
    """A line of ``calls.jsonl``, as far as a page shows it."""

    version: int
    step: int
    role: str = ""
    model: str = ""
    error: str | None = None
    seconds: float | None = None
    usage: Tokens | None = None
    prompt: dict[str, Any] | None = None
    reply: str | None = None
    response: list[dict[str, Any]] | None = None

    @property
    def messages(self) -> list[Message]:
        """The prompt's instructions, its conversation, and last its tools and other settings."""
        rest = dict(self.prompt or {})
        messages = [
            Message("system", _as_text(rest.pop(key))) for key in _INSTRUCTIONS if key in rest
        ]
        for key in _CONVERSATION:
            if key in rest:
                messages += _conversation(rest.pop(key))
        rest.pop("model", None)
        if rest:
            messages.append(Message("settings", _as_json(rest, indent=2)))
        return messages

    @property
    def said(self) -> str:
        """The model's text and its calls of tools or, if it has neither, the whole response."""
        tool_calls = "".join(piece for data in self.response or () for piece in _tool_calls(data))
        text = f"{self.reply or ''}{tool_calls}".strip()
        if not text and self.response:
            return _as_json(self.response, indent=2)
        return text


_ADAPTER = TypeAdapter(LoggedCall)


def read_calls(folder: Path | None) -> list[LoggedCall]:
    """Return the calls in an episode's folder, if it has a log of them."""
    if folder is None or not (folder / call_log.FILE).is_file():
        return []
    path = folder / call_log.FILE
    calls = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        place = f"{call_log.FILE}, line {number},"
        try:
            calls.append(_ADAPTER.validate_python(json.loads(line)))
        except ValidationError as error:
            raise UsageError(f"{place} is damaged at {complaints(error)}") from None
        except ValueError as error:
            raise UsageError(f"{place} is not valid JSON: {error}") from None
        check_version(path, calls[-1].version, call_log.VERSION)
    return calls


def by_moment(
    calls: Sequence[LoggedCall], moments: Sequence[Moment]
) -> dict[int, list[LoggedCall]]:
    """Group calls by the index of the first moment of their turn.

    Those from before the first turn join it, and those of a turn with no action join the next.
    """
    groups: dict[int, list[LoggedCall]] = {}
    for call in calls:
        later = (moment.index for moment in moments if moment.turn >= call.step)
        groups.setdefault(next(later, len(moments) - 1), []).append(call)
    return groups


def without_image_names(text: str) -> str:
    """Return a text with its images unnamed, as the names differ between equal prompts."""
    return _IMAGE.sub("<image>", text)


def _conversation(content: Any) -> Iterator[Message]:
    """Yield the messages of a conversation, which may also be one bare text."""
    for entry in content if isinstance(content, list) else [content]:
        if isinstance(entry, dict) and "role" in entry:
            rest = {key: value for key, value in entry.items() if key != "role" and value}
            yield Message(str(entry["role"]), _as_text(rest))
        else:
            yield Message("input", _as_text(entry))


def _as_text(content: Any) -> str:
    """Return a message's content as text. What is neither text nor an image stays JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(_as_text(part) for part in content)
    if not isinstance(content, dict):
        return _as_json(content)
    for key in ("text", "content", "parts"):
        if key in content:
            rest = {name: value for name, value in content.items() if name not in (key, "type")}
            text = _as_text(content[key])
            return f"{text}\n{_as_json(rest)}" if rest else text
    text = _as_json(content)
    return "\n".join(_IMAGE.findall(text)) or text


def _as_json(data: Any, indent: int | None = None) -> str:
    return json.dumps(data, ensure_ascii=False, indent=indent)


def _tool_calls(data: dict[str, Any]) -> Iterator[str]:
    """Yield the pieces of tool calls in a response, or in one event of a stream.

    A call's name starts a line, and its arguments follow, whole or in pieces.
    """
    for choice in objects_in(data.get("choices"))[:1]:  # OpenAI's Chat Completions
        message = object_at(choice, "message") or object_at(choice, "delta")
        for tool_call in objects_in(message.get("tool_calls")):
            function = object_at(tool_call, "function")
            yield _piece(function.get("name"), function.get("arguments"))

    for item in objects_in((object_at(data, "response") or data).get("output")):  # its Responses
        if str(item.get("type")).endswith("_call"):
            arguments = item.get("arguments") or item.get("action") or item.get("actions")
            yield _piece(item.get("name") or item["type"], arguments)

    for block in [*objects_in(data.get("content")), object_at(data, "content_block")]:  # Anthropic
        if block.get("type") == "tool_use":
            yield _piece(block.get("name"), block.get("input"))
    yield text_of([object_at(data, "delta")], "partial_json")

    for candidate in objects_in(data.get("candidates"))[:1]:  # Gemini
        for part in objects_in(object_at(candidate, "content").get("parts")):
            function = object_at(part, "functionCall")
            yield _piece(function.get("name"), function.get("args"))


def _piece(name: object, arguments: object) -> str:
    start = f"\n{name} " if name else ""
    if not arguments:
        return start
    return start + (arguments if isinstance(arguments, str) else _as_json(arguments))
