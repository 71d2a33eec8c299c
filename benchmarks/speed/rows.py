"""The rows of the table that the benchmark prints."""

from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    ours: str
    against: str = ""
    ratio: str = ""
    #: Empty for a row that only informs.
    target: str = ""
    met: bool = True

    def __str__(self):
        verdict = "yes" if self.met else "NO"
        cells = [self.measure, self.ours, self.against, self.ratio, self.target]
        cells.append(verdict if self.target else "")
        return f"| {' | '.join(cells)} |"


def _figure(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def at_most(limit, measure, ours, against, unit):
    """Return a row whose target is ``ours / against <= limit``; with no limit, it has none."""
    ratio = ours / against
    row = Row(measure, _figure(ours, unit), _figure(against, unit), f"{ratio:.2f}")
    if limit is None:
        return row
    return row._replace(target=f"at most {limit}", met=ratio <= limit)


def times_less(times, measure, ours, against, unit):
    """Return a row whose target is ``against / ours >= times``; with no times, it has none."""
    ratio = against / ours
    wording = f"{ratio:.2f} times less" if ratio >= 1 else f"{1 / ratio:.2f} times more"
    row = Row(measure, _figure(ours, unit), _figure(against, unit), wording)
    if times is None:
        return row
    target = "no more" if times == 1 else f"at least {times} times less"
    return row._replace(target=target, met=ratio >= times)
