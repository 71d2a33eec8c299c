"""Gets a checked answer out of a model. What it writes is only ever read as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...core.files import complaints
from ...models.client import Client, Refused
from .prompts import layout

#: The most tokens of a reply. Reasoning models spend a part of them out of sight.
MAX_TOKENS = 4000
#: How many opening braces of a reply are tried as the start of the answer.
_MAX_BRACES = 50

#: The model of an answer. Each has a comment in place of a docstring, which pydantic would put
#: into the schema, and so into every request and cassette.
Form = TypeVar("Form", bound=BaseModel)


class Malformed(ValueError):
    """A reply that cannot be used."""


def ask(
    client: Client,
    role: str,
    system: str,
    prompt: str,
    form: type[Form],
    images: Sequence[bytes] = (),
    check: Callable[[Form], object] = lambda answer: None,
) -> Form:
    """Return a model's answer in the given form, or raise ``Malformed``.

    A reply that ``check`` or the form rejects is sent back once, with what was wrong.
    """

    def attempt(prompt: str) -> Form:
        try:
            reply = client.ask(
                role,
                prompt,
                images,
                system=system,
                schema=form.model_json_schema(),
                temperature=0,
                max_tokens=MAX_TOKENS,
            )
        except Refused as error:  # no outage: the prompt is the agent's own doing
            raise Malformed(str(error)) from None
        answer = parse(reply.text, form)
        check(answer)
        return answer

    try:
        return attempt(prompt)
    except Malformed as error:
        complaint = layout(your_last_reply_was_unusable=str(error))
        return attempt(f"{prompt}\n\n{complaint}")


def parse(text: str, form: type[Form]) -> Form:
    """Return the first object of this form, whatever prose, fences or thinking surround it."""
    problem = None
    _, _, after_thinking = text.rpartition("</think>")
    for data in islice(_objects(after_thinking), _MAX_BRACES):
        if data is None:
            continue
        try:
            return form.model_validate(data)
        except ValidationError as error:
            problem = problem or complaints(error)
    raise Malformed(problem or "it holds no complete JSON object")


def _objects(text: str) -> Iterator[object]:
    """Yield for each opening brace the JSON object that starts there, or ``None``."""
    decoder = json.JSONDecoder(strict=False, object_hook=_without_nulls)
    start = text.find("{")
    while start >= 0:
        try:
            data, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            data = None
            end = start + 1
        yield data
        start = text.find("{", end)


def _without_nulls(data: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in data.items() if value is not None}
