"""Takes the roles through a step: verify the last action, replan if need be, choose the next."""

from __future__ import annotations

from ...core.action import Action
from ...core.episode import Episode, Step
from ...core.errors import InvalidAction
from ...core.loops import find_loops
from ...core.screen import Screen
from ...core.words import plural
from ...models.client import Client
from ..journal import Journal
from . import grounding, manager, verifier, worker
from .asking import Malformed
from .memory import Memory
from .progress import Progress
from .verifier import Deed
from .view import View, quote

#: Choices that are no action cost no step, so this bounds them.
MAX_CHOICES = 4
_VERDICTS = {True: "passed", False: "FAILED", None: "unverified"}


class AgentS2:
    """Plays one episode. It ends that by its own judgement, and never sees the task's check."""

    def __init__(self, client: Client, memory: Memory, text_only: bool = False) -> None:
        self.client, self.memory, self.text_only = client, memory, text_only
        self.progress = Progress("")
        self._must_plan = True
        #: The action that awaits its verdict, and all of them with their screens.
        self._deed: Deed | None = None
        self._trail = Episode(task="")

    def step(self, goal: str, screen: Screen, journal: Journal) -> Action:
        self.progress.goal, view = goal, View(screen, self.text_only)
        if self._deed:
            self._review(self._deed, view, journal)
            self._deed = None
        for _ in range(MAX_CHOICES):
            if self._must_plan and (ending := self._plan(view, journal)):
                return Action("status", goal_status=ending)
            if deed := self._work(view, journal):
                self._deed = deed
                return deed.action
        raise InvalidAction(f"the worker made {MAX_CHOICES} choices, and none was an action")

    def _review(self, deed: Deed, view: View, journal: Journal) -> None:
        verdict = verifier.verify(self.client, deed, view, journal.error)
        journal.verify(verdict.question, verdict.answer, verdict.passed, verdict.reason)
        self.progress.history.append(f"{deed}: {_VERDICTS[verdict.passed]}. {verdict.reason}")
        if lap := self._lap(deed, view.screen):
            self._fail(f"A loop: {deed} repeats a round of {lap} that leads nowhere.")
        elif verdict.passed is False:
            self._fail(f"{deed} failed. {verdict.reason}")

    def _lap(self, deed: Deed, after: Screen) -> str | None:
        """The length of the loop that this action closed, in words."""
        steps = self._trail.steps
        steps.append(Step(len(steps) + 1, deed.action))
        self._trail.screens[-1:] = [deed.before, after]
        loops = find_loops(self._trail)
        if not loops or loops[-1].index != len(steps) - 1:
            return None
        self._trail = Episode(task="")  # the way out may begin with a step of the loop
        return plural(loops[-1].length, "action")

    def _fail(self, trouble: str) -> None:
        self.progress.trouble, self._must_plan = trouble, True

    def _plan(self, view: View, journal: Journal) -> str | None:
        """Gives the goal's status if the episode is over."""
        progress = self.progress
        plan = manager.plan(self.client, self.memory, progress, view)
        if plan.status != "infeasible":  # what is given up stays unfinished
            progress.queue = plan.subtasks if plan.status == "continue" else []
        journal.plan([s.name for s in progress.queue], after_failure=bool(progress.trouble))
        if progress.trouble:
            journal.think(f"Replanning. {progress.trouble}")
            progress.past_troubles.append(progress.trouble)
        journal.think(plan.reasoning)
        if progress.queue and plan.status == "continue":
            journal.think(f"Plan: {'; '.join(s.name for s in progress.queue)}.")
        progress.trouble, progress.actions, self._must_plan = None, 0, False
        return None if plan.status == "continue" else plan.status

    def _work(self, view: View, journal: Journal) -> Deed | None:
        """Gives nothing if the worker ended its subtask, or named a target that is not there."""
        progress, subtask = self.progress, self.progress.queue[0]
        journal.think(reflection := worker.reflect(self.client, progress, view))
        try:
            choice = worker.choose(self.client, self.memory, progress, view, reflection)
        except Malformed as error:
            progress.history.append(f"No action, as the reply was unusable: {error}")
            raise InvalidAction(f"the model gave no usable action: {error}") from None
        journal.think(choice.thought)
        if choice.note and choice.note not in progress.notes:
            progress.notes.append(choice.note)
        if choice.action_type == "done":
            progress.finished.append(progress.queue.pop(0).name)
            journal.finish_subtask()
            self._must_plan = True
        elif choice.action_type == "fail":
            self._fail(f"The worker gave up on {quote(subtask.name)}. {choice.thought}")
        elif action := self._aim(choice, view):
            progress.actions += 1
            return Deed(action, view.screen, str(subtask), choice.expect)
        else:
            missing = quote(choice.target) if choice.target else f"element {choice.index}"
            progress.history.append(f"No {choice.action_type}: {missing} is not on the screen.")
        return None

    def _aim(self, choice: worker.Choice, view: View) -> Action | None:
        if not choice.aimed:
            return choice.action()
        place = grounding.ground(self.client, view, choice.action_type, choice.target, choice.index)
        return choice.action(**place) if place else None
