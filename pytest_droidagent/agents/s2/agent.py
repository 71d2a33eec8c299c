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
from .verifier import TakenAction
from .view import View, quote

#: How often the worker may choose in one step. A choice that is no action costs no step.
MAX_CHOICES = 4
#: How the history words the result of verifying an action.
_RESULTS = {True: "passed", False: "FAILED", None: "unverified"}


class AgentS2:
    """Plays one episode. It ends that by its own judgement, and never sees the task's check."""

    #: A run's ``--droid-coordinates`` is not for this agent.
    coordinates = "pixels"

    def __init__(self, client: Client, memory: Memory, text_only: bool = False) -> None:
        self.client = client
        self.memory = memory
        self.text_only = text_only
        self.progress = Progress("")
        self._must_plan = True
        #: The last action, until it has been verified.
        self._unverified: TakenAction | None = None
        #: The actions since the last loop, with their screens.
        self._trail = Episode(task="")

    def step(self, goal: str, screen: Screen, journal: Journal) -> Action:
        """Return the next action, which is a status once the manager sees nothing left to do."""
        self.progress.goal = goal
        view = View(screen, self.text_only)
        if self._unverified:
            self._review(self._unverified, view, journal)
            self._unverified = None
        for _ in range(MAX_CHOICES):
            if self._must_plan:
                status = self._plan(view, journal)
                if status != "continue":
                    return Action("status", goal_status=status)
            self._unverified = self._work(view, journal)
            if self._unverified:
                return self._unverified.action
        raise InvalidAction(f"the worker made {MAX_CHOICES} choices, and none was an action")

    def _review(self, taken: TakenAction, view: View, journal: Journal) -> None:
        """Verify the last action, and ask for a new plan if it failed or closed a loop."""
        result = verifier.verify(self.client, taken, view, journal.error)
        journal.verify(result.question, result.answer, result.passed, result.reason)
        self.progress.history.append(f"{taken}: {_RESULTS[result.passed]}. {result.reason}")
        loop_length = self._loop_closed_by(taken, view.screen)
        if loop_length:
            actions = plural(loop_length, "action")
            self._replan(f"A loop: {taken} repeats a round of {actions} that leads nowhere.")
        elif result.passed is False:
            self._replan(f"{taken} failed. {result.reason}")

    def _loop_closed_by(self, taken: TakenAction, after: Screen) -> int | None:
        """Add an action to the trail, and return the length of the loop that it closed, if any."""
        steps = self._trail.steps
        steps.append(Step(len(steps) + 1, taken.action))
        self._trail.screens[-1:] = [taken.before, after]
        # A wait that changes nothing makes S2 plan again anyway, and cassettes hold this reason.
        loops = find_loops(self._trail, patient_waits=0)
        if not loops or loops[-1].index != len(steps) - 1:
            return None
        self._trail = Episode(task="")  # the way out may begin with a step of the loop
        return loops[-1].length

    def _replan(self, trouble: str) -> None:
        """Have the manager deal with this trouble before the next action."""
        self.progress.trouble = trouble
        self._must_plan = True

    def _plan(self, view: View, journal: Journal) -> str:
        """Have the manager plan what is left, and return the plan's status."""
        progress = self.progress
        plan = manager.plan(self.client, self.memory, progress, view)
        # What is given up as infeasible stays in the queue, and so counts as unfinished.
        if plan.status == "continue":
            progress.queue = plan.subtasks
        elif plan.status == "complete":
            progress.queue = []
        names = [subtask.name for subtask in progress.queue]
        journal.plan(names, after_failure=bool(progress.trouble))
        if progress.trouble:
            journal.think(f"Replanning. {progress.trouble}")
            progress.past_troubles.append(progress.trouble)
        journal.think(plan.reasoning)
        if names and plan.status == "continue":
            journal.think(f"Plan: {'; '.join(names)}.")
        progress.trouble = None
        progress.actions = 0
        self._must_plan = False
        return plan.status

    def _work(self, view: View, journal: Journal) -> TakenAction | None:
        """Return the worker's next action.

        Returns ``None`` if it ended its subtask, or named a target that is not there.
        """
        progress = self.progress
        subtask = progress.queue[0]
        reflection = worker.reflect(self.client, progress, view)
        journal.think(reflection)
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
            return None
        if choice.action_type == "fail":
            self._replan(f"The worker gave up on {quote(subtask.name)}. {choice.thought}")
            return None
        action = self._ground(choice, view)
        if action is None:
            missing = quote(choice.target) if choice.target else f"element {choice.index}"
            progress.history.append(f"No {choice.action_type}: {missing} is not on the screen.")
            return None
        progress.actions += 1
        return TakenAction(action, view.screen, str(subtask), choice.expect)

    def _ground(self, choice: worker.Choice, view: View) -> Action | None:
        """Return a choice as an action on this screen, or ``None`` if its target is not there."""
        if not choice.has_target:
            return choice.action()
        place = grounding.ground(self.client, view, choice.action_type, choice.target, choice.index)
        return choice.action(**place) if place else None
