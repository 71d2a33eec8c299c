"""Text as it is compared: normalised, with ``{parameter:format}`` placeholders filled in."""

import json
import re
import unicodedata
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import NamedTuple

from ..core.errors import UsageError
from ..core.secrets import mask
from .params import Params, as_datetime, look_up

#: Its groups are the parameter's path and the format.
PLACEHOLDER = re.compile(r"\{([^\W\d][\w.]*)(?::([^{}]*))?\}")
_PLACEHOLDER_OR_DOUBLED_BRACE = re.compile(rf"{PLACEHOLDER.pattern}|\{{\{{|\}}\}}")
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d", '"')
)
# Chinese, Japanese and Thai put no spaces between words, so any place there is an edge.
_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"
#: Matches a place that is not in the middle of a word, nor of a number such as 12.50 or 9:30.
EDGE = rf"(?!(?<={_LETTER}){_LETTER})(?!(?<=\d)[.,:]\d)(?!(?<=\d[.,:])\d)"
_QUOTED_LENGTH = 120


class Rendered(NamedTuple):
    """A value as people read it, and a regular expression for the ways that a screen shows it."""

    text: str
    expression: str


@lru_cache(maxsize=8192)
def normalise(text: str) -> str:
    """Return text in NFKC, with plain dashes and quotes, single spaces and no invisible marks.

    Line breaks stay.
    """
    return _normalise_part(text).strip()


def _normalise_part(text: str) -> str:
    """Normalise a part of a longer text, which keeps the blanks at its ends."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = re.sub(r"[^\S\n]+", " ", text)
    return re.sub(r" ?\n ?", "\n", text)


def quote(text: str) -> str:
    """Return text as a message shows it: masked, shortened and in quotes."""
    # Secrets go first, since cutting or escaping would disguise them.
    text = mask(text)
    if len(text) > _QUOTED_LENGTH:
        text = f"{text[:_QUOTED_LENGTH]}..."
    return json.dumps(text, ensure_ascii=False)


def escape(text: str) -> str:
    """Double the braces, so that nothing in the text is taken for a placeholder."""
    return text.replace("{", "{{").replace("}", "}}")


def render(value: object, spec: str = "") -> Rendered:
    """Put a value into a placeholder's format. Raises ``ValueError`` if it does not fit."""
    if spec == "digits":
        return _render_digits(str(value))
    if spec == "number":
        return _render_number(_decimal(value))
    if spec == "cents":
        return _render_number(_decimal(value) / 100)

    if not spec:
        text = str(value)
    elif spec == "stem":
        text = str(value).rpartition(".")[0] or str(value)
    elif "%" in spec[:-1]:  # At the end alone, it is Python's format for a percentage.
        text = _strftime(value, spec)
    elif spec.endswith("d"):
        text = format(int(_decimal(value)), spec)
    else:
        text = format(_decimal(value), spec)
    return Rendered(text, re.escape(normalise(text)))


def _render_digits(text: str) -> Rendered:
    """Render a telephone number, which matches however it is punctuated."""
    digits = re.findall(r"\d", text)
    if not digits:
        raise ValueError("it has no digits")
    return Rendered(text, r"\+?\(?" + r"[ ().-]*".join(digits))


def _render_number(number: Decimal) -> Rendered:
    """Render a number so that 1234.5 also matches 1,234.50."""
    whole, _, fraction = f"{number.normalize():,f}".partition(".")
    decimals = rf"\.{fraction}0*" if fraction else r"(?:\.0+)?"
    return Rendered(f"{number:f}", whole.replace(",", ",?") + decimals)


def _decimal(value: object) -> Decimal:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise ValueError("it is no number") from None
    if not number.is_finite() or abs(number.adjusted()) > 30:
        raise ValueError("it is no number that a screen would show")
    return number


def _strftime(value: object, spec: str) -> str:
    when = as_datetime(value)
    if when is None and spec in ("%B", "%b") and str(value).isdecimal():
        when = datetime(2000, month=int(str(value)), day=1)
    if when is None:
        raise ValueError("it is no date or time; write it as 2023-10-24 or 15:30")

    def without_padding(directive: re.Match[str]) -> str:
        return when.strftime(f"%{directive[1]}").lstrip("0") or "0"

    # Not every platform has %-d.
    return when.strftime(re.sub(r"%-(\w)", without_padding, spec))


def _render_token(token: re.Match[str], params: Params) -> Rendered:
    """Render a placeholder's value, or the one brace that a doubled brace stands for."""
    path, spec = token.groups()
    if path is None:
        brace = token[0][0]
        return Rendered(brace, re.escape(brace))
    value = look_up(params, path)
    try:
        return render(value, spec or "")
    except ValueError as error:
        raise UsageError(f"cannot show {quote(str(value))} as {token[0]}: {error}") from None


def shown(template: str, params: Params) -> str:
    """Return the template with its placeholders filled in, for people to read."""

    def fill(token: re.Match[str]) -> str:
        return _render_token(token, params).text

    return _PLACEHOLDER_OR_DOUBLED_BRACE.sub(fill, template)


def expression(template: str, params: Params) -> str:
    """Return a regular expression for the normalised texts that a template stands for."""
    template = template.strip()
    parts = []
    position = 0
    for token in _PLACEHOLDER_OR_DOUBLED_BRACE.finditer(template):
        parts.append(re.escape(_normalise_part(template[position : token.start()])))
        parts.append(_render_token(token, params).expression)
        position = token.end()
    parts.append(re.escape(_normalise_part(template[position:])))
    return "".join(parts)


def pattern(source: str, params: Params) -> str:
    """Fill in the placeholders of a user's regular expression. Their values stay literal."""

    def fill(placeholder: re.Match[str]) -> str:
        return f"(?:{_render_token(placeholder, params).expression})"

    return PLACEHOLDER.sub(fill, _normalise_part(source))
