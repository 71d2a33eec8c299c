"""What the text of one cell means: an outcome, a number, or nothing."""

import math
import re

from markdown_it import MarkdownIt

from ...core.episode import Outcome

_TICKS = "✅✔✓☑√"
_CROSSES = "❌✖✗✘❎\N{MULTIPLICATION SIGN}"
_NOTHING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("true", "pass", "passed", "success", "successful", "succeeded"), "success"),
    **dict.fromkeys(("false", "fail", "failed", "failure"), "failure"),
    **dict.fromkeys(("yes", "y", *_TICKS), "success"),
    **dict.fromkeys(("no", "n", *_CROSSES), "failure"),
    **dict.fromkeys(("error", "errored", *_NOTHING), "error"),
}
#: An outcome with a remark: a sign and any words, or a word and then punctuation.
_WITH_REMARK = re.compile(rf"([{_TICKS}{_CROSSES}]|\w\w+(?=\s*[(,:—{_TICKS}{_CROSSES}]))(.*)")
_WITH_THOUSANDS = re.compile(r"\d{1,3}([,. '\u2019]\d{3})+")
_MARKDOWN = MarkdownIt()


def without_markup(text: str) -> str:
    """Return the text of a cell in Markdown, without its emphasis, links and HTML tags."""
    tokens = _MARKDOWN.parseInline(text)[0].children or []
    return "".join(token.content for token in tokens if token.type != "html_inline").strip()


def is_blank(text: str) -> bool:
    """Tell whether a cell says that nothing was measured."""
    return text.lower() in (*_NOTHING, "-", "error")


def to_outcome(text: str) -> Outcome | None:
    """Return the outcome that a word, a sign or a reward stands for, or ``None`` if it is none."""
    text = text.lower().replace("\N{VARIATION SELECTOR-16}", "")
    if text in _OUTCOMES:
        return _OUTCOMES[text]
    reward = to_number(text)
    if 0 <= reward <= 1 and "%" not in text:
        return "success" if reward > 0.5 else "failure"
    match = _WITH_REMARK.fullmatch(text)
    if match is None:
        return None
    first, remark = match.groups()
    outcome = _OUTCOMES.get(first)
    for word in re.findall(r"\w+|\S", remark):
        contradicts = _OUTCOMES.get(word, outcome) != outcome
        if contradicts or word == first or word.isdigit():  # it tells of several trials
            return None
    return outcome


def to_number(text: str) -> float:
    """Return a number that may have a decimal comma or a percent sign, or NaN if it is none."""
    try:
        return float(text.replace(",", ".").rstrip("%"))
    except ValueError:
        return math.nan


def to_whole_number(text: str, column: str) -> int | None:
    """Return a number that may have thousands separators, or ``None`` for a blank cell."""
    if is_blank(text):
        return None
    digits = text
    has_decimals = text.endswith(".000") and column != "tokens"  # no task takes 8.000 steps
    if _WITH_THOUSANDS.fullmatch(text) and not has_decimals:
        digits = re.sub(r"\D", "", text)
    value = to_number(digits)
    if not (value >= 0 and value.is_integer()):
        raise ValueError(f"{column} is {text!r}; expected a whole number")
    return int(value)
