"""Says how far a run has come, and how long the rest will take."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..core.episode import Key, Outcome
from ..core.result import Result, TaskKey
from .figures import duration


class Progress:
    """Follows a run's results and items, and gives a line for the terminal.

    ``budgets`` maps each item's id to its step budget, by which long tasks weigh more than short
    ones. ``earlier`` has the results of a run that is resumed. Times are in seconds on any clock.
    """

    def __init__(self, budgets: Mapping[str, int], earlier: Iterable[Result], start: float) -> None:
        self._start = start
        self._items = len(budgets)
        self._budgets_left = dict(budgets)
        self._budget_played = 0
        self._played_items: set[str] = set()
        self._outcomes: dict[Key, Outcome] = {}
        self._reruns = 0
        #: The tasks that have played each further round, by its number.
        self._rounds: dict[int, set[TaskKey]] = {}
        for result in earlier:
            self.add(result)
            self._budgets_left.pop(result.nodeid, None)

    def add(self, result: Result) -> None:
        """Count an episode that has ended."""
        if result.round:
            self._rounds.setdefault(result.round, set()).add(result.task_key.of_test)
        elif result.rerun:
            self._reruns += 1
        else:
            self._outcomes[result.key] = result.outcome
            self._played_items.add(result.nodeid)

    def finish(self, nodeid: str) -> None:
        """Count an item as done. One that was skipped says nothing of the pace."""
        budget = self._budgets_left.pop(nodeid, 0)
        if nodeid in self._played_items:
            self._budget_played += budget

    def line(self, now: float) -> str:
        """The line of progress at this time."""
        outcomes = Counter(self._outcomes.values())
        done = self._items - len(self._budgets_left)
        parts = [f"{done} of {self._items} done", f"{outcomes['success']} succeeded"]
        if outcomes["error"]:
            parts.append(f"{outcomes['error']} errored")
        if self._reruns:
            parts.append(f"{self._reruns} rerun")
        if self._rounds:
            latest = max(self._rounds)
            parts.append(f"{len(self._rounds[latest])} played in round {latest}")
        if self._budgets_left and self._budget_played:
            pace = (now - self._start) / self._budget_played
            seconds_left = round(pace * sum(self._budgets_left.values()))
            parts.append(f"about {duration(max(1, seconds_left))} left")
        return f"droidagent: {', '.join(parts)}"
