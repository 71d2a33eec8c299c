"""One pytest command in a history, and what becomes of each episode that it plays."""

from dataclasses import dataclass, field

#: The task that the agent always solves, until it is broken.
TARGET = "Target"
#: The ways in which a test can react to a failed episode. With all but the first, pytest is green.
STYLES = ("assert", "xfail", "skip", "marked xfail")


@dataclass(frozen=True)
class Project:
    """A suite, a test and a deterministic agent."""

    #: For each task, whether the agent passes (p) or fails (f) each of its instances, in a cycle.
    tasks: dict[str, str]
    style: str = "assert"
    is_broken: bool = False

    def solves(self, task, trial):
        if self.is_broken and task == TARGET:
            return False
        letters = self.tasks[task]
        return letters[trial % len(letters)] == "p"


@dataclass(frozen=True)
class Mishaps:
    """What goes wrong around the agent during one command. Jobs are numbered from 0."""

    #: The job during which pytest is killed.
    kill_at: int | None = None
    #: The job from which on the model's key is missing.
    no_key_from: int | None = None
    #: The jobs, and the tasks, for which the model's service is down.
    outage_jobs: frozenset[int] = frozenset()
    outage_tasks: frozenset[str] = frozenset()
    #: The jobs in which the device drops its connection.
    dropped_jobs: frozenset[int] = frozenset()
    #: The jobs, and the tasks, that a fixture skips.
    skipped_jobs: frozenset[int] = frozenset()
    skipped_tasks: frozenset[str] = frozenset()

    def __repr__(self):
        given = [f"{name}={value}" for name, value in vars(self).items() if value or value == 0]
        return f"Mishaps({', '.join(given)})"


@dataclass(frozen=True)
class Command:
    project: Project
    #: Our options, by their names without ``--droid-``.
    options: dict[str, str]
    #: The tasks that ``-k`` selects.
    selected: tuple[str, ...]
    mishaps: Mishaps = field(default_factory=Mishaps)
    #: The ways in which its jobs have ended so far.
    fates: set[str] = field(default_factory=set)

    def fate(self, job, task, trial):
        """Say how a job ends, and take note of it."""
        fate = self._fate(job, task, trial)
        self.fates.add(fate)
        return fate

    def _fate(self, job, task, trial):
        mishaps = self.mishaps
        if job == mishaps.kill_at:
            return "killed"
        if job in mishaps.skipped_jobs or task in mishaps.skipped_tasks:
            return "skipped"
        if mishaps.no_key_from is not None and job >= mishaps.no_key_from:
            return "no key"
        if job in mishaps.outage_jobs or task in mishaps.outage_tasks:
            return "outage"
        if job in mishaps.dropped_jobs:
            return "dropped"
        return "success" if self.project.solves(task, trial) else "failure"

    @property
    def arguments(self):
        ours = [f"--droid-{name}={value}" for name, value in self.options.items()]
        return [*ours, "-k", " or ".join(self.selected)]


@dataclass(frozen=True)
class Ending:
    """What a user sees of a command that has ended."""

    #: ``None`` if it was killed.
    is_green: bool | None
    #: ``pass``, ``regression`` or ``inconclusive``, if there is one.
    verdict: str | None = None
    text: str = field(default="", compare=False, repr=False)


KILLED = Ending(is_green=None)
