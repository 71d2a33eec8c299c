"""One line of ``droidagent doctor``'s output."""

import traceback
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..core.errors import DroidError, describe

Level = Literal["ok", "note", "problem"]
REPORT_IT = "Attach the report to a bug report for pytest-droidagent."


class Finding(NamedTuple):
    """What one check found. Only a problem makes the command fail."""

    level: Level
    subject: str
    text: str
    fix: str = ""
    #: Evidence for the bug report, which is too long for the terminal.
    detail: str = ""

    def __str__(self) -> str:
        line = f"{self.level:8}{self.subject:16} {self.text}"
        if self.fix:
            return f"{line}\n{'':25}Fix: {self.fix}"
        return line


def guarded(subject: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    """Yield the findings of a check, and then as a problem whatever the check raised."""
    try:
        yield from findings
    except DroidError as error:  # our own errors name their fix
        yield Finding("problem", subject, str(error))
    except Exception as error:
        yield Finding("problem", subject, describe(error), REPORT_IT, traceback.format_exc())
