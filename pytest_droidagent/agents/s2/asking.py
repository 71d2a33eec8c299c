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

#: Reasoning models spend part of this out of sight.
MAX_TOKENS = 4000
_MAX_BRACES = 50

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
    """A reply that ``check`` or the form rejects is sent back once, with what was wrong."""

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
        check(answer := parse(reply.text, form))
        return answer

    try:
        return attempt(prompt)
    except Malformed as error:
        return attempt(f"{prompt}\n\n{layout(your_last_reply_was_unusable=str(error))}")


def parse(text: str, form: type[Form]) -> Form:
    """The first object of this form, whatever prose, fences or thinking surround it."""
    problem = None
    for data in islice(_objects(text.rpartition("</think>")[2]), _MAX_BRACES):
        try:
            if data is not None:
                return form.model_validate(data)
        except ValidationError as error:
            problem = problem or complaints(error)
    raise Malformed(problem or "it holds no complete JSON object")


def _objects(text: str) -> Iterator[object]:
    """For each opening brace the object that starts there, or ``None``."""

    def without_nulls(pairs: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in pairs.items() if value is not None}

    decoder, end = json.JSONDecoder(strict=False, object_hook=without_nulls), 0
    while (start := text.find("{", end)) >= 0:
        try:
            data, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            data, end = None, start + 1
        yield data
