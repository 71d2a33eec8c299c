"""Recognises the trouble that no retry cures: no key, a refused key, or no credit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ..core.errors import ModelAccountError, describe
from ..core.secrets import mask

_STATUSES = (401, 402)
#: What services say when they refuse a key or an account with another status, mostly 400 or 429.
#: "Check your plan and billing details" is not among them: Gemini says it of a rate limit too.
_REFUSED_ACCOUNT = (
    # OpenAI, and servers that follow it
    "insufficient_quota",
    "billing_hard_limit_reached",
    "billing_not_active",
    "Incorrect API key",
    # Anthropic
    "credit balance is too low",
    "API usage limits",
    "organization has been disabled",
    "enforced_spend_limit_reached",
    "authentication_error",
    "billing_error",
    # Gemini
    "API_KEY_INVALID",
    "API key not valid",
    "API key expired",
    "API key was reported as leaked",
    "credits are depleted",
    "enable billing",
    "User location is not supported",
)
#: What the vendors' clients raise when they have no key, before they send anything.
_NO_KEY = {
    "Missing credentials. Please pass one of": "AZURE_OPENAI_API_KEY",
    "Missing credentials. Please pass an": "OPENAI_API_KEY",
    "The api_key client option must be set": "OPENAI_API_KEY",
    "The OPENAI_API_KEY environment variable is missing": "OPENAI_API_KEY",
    "Could not resolve authentication method": "ANTHROPIC_API_KEY",
    "No API key was provided": "GEMINI_API_KEY",
    "Missing key inputs argument": "GEMINI_API_KEY",
    # android_world's wrappers
    "OpenAI API key not set": "OPENAI_API_KEY",
    "GCP API key not set": "GCP_API_KEY",
}
#: How many lines may follow the message of the exception that ends a program.
_LONGEST_TRACE = 60
#: An agent's own complaint has the variable's name and one of these words on one line.
_KEY_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9_]*_(?:API_KEY|AUTH_TOKEN)\b")
_COMPLAINT = re.compile(
    r"\b(?:KeyError|missing|empty|set|unset|required?|provided?|not found|no)\b", re.IGNORECASE
)


def refuses_account(status: int, text: str) -> bool:
    """Say whether a service's error is about the key or the credit, and not about this call."""
    return status in _STATUSES or _tells_of_refused_account(text)


def _tells_of_refused_account(text: str) -> bool:
    return any(phrase in text for phrase in _REFUSED_ACCOUNT)


def account_error_in(
    error: BaseException, variables: Mapping[str, str], printed: str = ""
) -> ModelAccountError | None:
    """Return the lasting trouble that an agent's exception tells of, if it tells of any.

    This goes by the text, which is all that a program's output or a wrapped exception keeps.
    ``variables`` are those that are really set. ``printed`` is the output of a program that
    failed, where a long stack trace may follow its client's message.
    """
    for cause in _chain(error):
        if isinstance(cause, ModelAccountError):
            return cause
        for line in [*describe(cause).splitlines(), *_clients_complaints(printed)]:
            said = mask(line.strip())[:500]
            name = _missing_variable(line, variables)
            if name:
                return ModelAccountError(
                    f"no model key: {name} is missing or empty. Set it in the environment or in "
                    f".env, or use --droid-record replay. The agent said: {said}"
                )
            if _tells_of_refused_account(line):
                return ModelAccountError(f"the model service refused the account: {said}")
    return None


def _clients_complaints(printed: str) -> list[str]:
    """Return the lines near the end of a program's output in which a client misses its key."""
    last_lines = printed.splitlines()[-_LONGEST_TRACE:]
    return [line for line in last_lines if any(phrase in line for phrase in _NO_KEY)]


def _chain(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception, those that led to it and those that it groups."""
    waiting = [error]
    seen = set()
    while waiting:
        current = waiting.pop()
        if id(current) in seen:
            continue
        seen.add(id(current))
        yield current
        earlier = current.__cause__ or current.__context__
        if earlier:
            waiting.append(earlier)
        if isinstance(current, BaseExceptionGroup):
            waiting.extend(current.exceptions)


def _missing_variable(line: str, variables: Mapping[str, str]) -> str | None:
    """Return the key that a line of an error misses, unless the key is there after all."""
    names = [name for phrase, name in _NO_KEY.items() if phrase in line]
    if not names and _COMPLAINT.search(line):
        names = _KEY_VARIABLE.findall(line)
    if not names or any(name in variables for name in names):
        return None
    return names[0]
