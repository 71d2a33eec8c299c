"""The file in which ``droidagent audit --save`` keeps what it found."""

from pathlib import Path

from pydantic import BaseModel

from ..core.files import read_as, write_json

_KIND = "audit"
_VERSION = 1


class AuditedTask(BaseModel):
    """What the audit found in one task."""

    suite: str
    task: str
    #: What is wrong, by the name of the rule.
    findings: dict[str, str] = {}
    #: The trials that an agent passed by doing nothing.
    idle_passes: list[int] = []
    skipped: str | None = None


class SavedAudit(BaseModel):
    """The whole file."""

    seed: int
    trials: int
    tasks: list[AuditedTask]

    def write(self, path: Path) -> None:
        write_json(path, _KIND, _VERSION, self.model_dump())

    @classmethod
    def read(cls, path: Path) -> "SavedAudit":
        return read_as(cls, path, _KIND, _VERSION)

    def passes_idle(self, suite: str, task: str, seed: int | None, trial: int) -> bool:
        """Tell whether an instance passes with no action.

        One that the audit did not try is taken to, if every instance that it tried did.
        """
        for entry in self.tasks:
            if (entry.suite, entry.task) == (suite, task) and entry.idle_passes:
                if seed == self.seed and trial < self.trials:
                    return trial in entry.idle_passes
                return len(entry.idle_passes) == self.trials
        return False
