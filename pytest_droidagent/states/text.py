"""Text as it is compared: normalised, with ``{parameter:format}`` placeholders filled in."""

import json
import re
import unicodedata
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache

from ..core.errors import UsageError
from ..core.secrets import mask
from .params import Params, as_moment, look_up

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.]*)(?::([^{}]*))?\}")
_TOKENS = re.compile(rf"{PLACEHOLDER.pattern}|\{{\{{|\}}\}}")
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d", '"')
)
# Chinese, Japanese and Thai put no spaces between words, so any place there is an edge.
_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"
#: Not in the middle of a word, nor of a number such as 12.50 or 9:30.
EDGE = rf"(?!(?<={_LETTER}){_LETTER})(?!(?<=\d)[.,:]\d)(?!(?<=\d[.,:])\d)"
_SHOWN_LENGTH = 120


@lru_cache(maxsize=8192)
def normalise(text: str) -> str:
    """NFKC, with plain dashes and quotes, single spaces and no invisible marks. Lines stay."""
    return _tidy(text).strip()


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return re.sub(r" ?\n ?", "\n", re.sub(r"[^\S\n]+", " ", text))


def quote(text: str) -> str:
    """For a message. Secrets go first, since cutting or escaping would disguise them."""
    text = mask(text)
    short = text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}..."
    return json.dumps(short, ensure_ascii=False)


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def render(value: object, spec: str = "") -> tuple[str, str]:
    """A value in a format: how it reads, and a regular expression for it."""
    if spec == "digits":
        digits = re.findall(r"\d", str(value))
        if not digits:
            raise ValueError("it has no digits")
        return str(value), r"\+?\(?" + r"[ ().-]*".join(digits)
    if spec in ("number", "cents"):
        return _number(_decimal(value) / (100 if spec == "cents" else 1))
    if spec == "stem":
        text = str(value).rpartition(".")[0] or str(value)
    elif "%" in spec[:-1]:
        text = _strftime(value, spec)
    elif spec:
        number = _decimal(value)
        text = format(int(number) if spec.endswith("d") else number, spec)
    else:
        text = str(value)
    return text, re.escape(normalise(text))


def _decimal(value: object) -> Decimal:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise ValueError("it is no number") from None
    if not number.is_finite() or abs(number.adjusted()) > 30:
        raise ValueError("it is no number that a screen would show")
    return number


def _number(number: Decimal) -> tuple[str, str]:
    """1234.5 is also 1,234.50."""
    whole, _, fraction = f"{number.normalize():,f}".partition(".")
    tail = rf"\.{fraction}0*" if fraction else r"(?:\.0+)?"
    return f"{number:f}", whole.replace(",", ",?") + tail


def _strftime(value: object, spec: str) -> str:
    moment = as_moment(value)
    if moment is None and spec in ("%B", "%b") and str(value).isdecimal():
        moment = datetime(2000, int(str(value)), 1)
    if moment is None:
        raise ValueError("it is no date or time; write it as 2023-10-24 or 15:30")
    # Not every platform has %-d.
    spec = re.sub(r"%-(\w)", lambda m: moment.strftime(f"%{m[1]}").lstrip("0") or "0", spec)
    return moment.strftime(spec)


def _fill(placeholder: re.Match[str], params: Params) -> tuple[str, str]:
    value = look_up(params, placeholder[1])
    try:
        return render(value, placeholder[2] or "")
    except ValueError as error:
        raise UsageError(f"cannot show {quote(str(value))} as {placeholder[0]}: {error}") from None


def shown(template: str, params: Params) -> str:
    return _TOKENS.sub(lambda m: _fill(m, params)[0] if m[1] else m[0][0], template)


def expression(template: str, params: Params) -> str:
    """A regular expression for the whole of a normalised text."""
    template, parts, position = template.strip(), [], 0
    for token in _TOKENS.finditer(template):
        parts.append(re.escape(_tidy(template[position : token.start()])))
        parts.append(_fill(token, params)[1] if token[1] else re.escape(token[0][0]))
        position = token.end()
    return "".join(parts) + re.escape(_tidy(template[position:]))


def pattern(source: str, params: Params) -> str:
    """A user's regular expression, in which a parameter's value stays literal."""
    return PLACEHOLDER.sub(lambda m: f"(?:{_fill(m, params)[1]})", _tidy(source))
