"""How far a run has come, and how long the rest will take."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..core.episode import Key, Outcome
from ..core.result import Result
from .figures import duration


class Progress:
    """``budgets`` gives each item's step budget, by which long tasks weigh more than short ones."""

    def __init__(self, budgets: Mapping[str, int], earlier: Iterable[Result], start: float) -> None:
        self._left, self._all, self._start = dict(budgets), len(budgets), start
        self._outcomes: dict[Key, Outcome] = {}
        #: The items that were played, and their budgets: a skipped one says nothing of the pace.
        self._played: set[str] = set()
        self._spent = self._reruns = 0
        for result in earlier:
            self.add(result)
            self._left.pop(result.nodeid, 0)

    def add(self, result: Result) -> None:
        if result.rerun:
            self._reruns += 1
        else:
            self._outcomes[result.key] = result.outcome
            self._played.add(result.nodeid)

    def finish(self, nodeid: str) -> None:
        self._spent += self._left.pop(nodeid, 0) * (nodeid in self._played)

    def line(self, now: float) -> str:
        counts = Counter(self._outcomes.values())
        parts = [f"{self._all - len(self._left)} of {self._all} done"]
        parts.append(f"{counts['success']} succeeded")
        if counts["error"]:
            parts.append(f"{counts['error']} errored")
        if self._reruns:
            parts.append(f"{self._reruns} rerun")
        if self._left and self._spent:
            left = (now - self._start) / self._spent * sum(self._left.values())
            parts.append(f"about {duration(max(1, round(left)))} left")
        return f"droidagent: {', '.join(parts)}"
