"""The model APIs that the proxy understands. A new one is a module and a row in ``DIALECTS``."""

from ..calls import Call
from .anthropic import Anthropic
from .base import Dialect
from .gemini import Gemini
from .openai import OpenAI

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (OpenAI(), Anthropic(), Gemini())
}


def dialect_of(call: Call) -> Dialect:
    return DIALECTS[call.dialect]
