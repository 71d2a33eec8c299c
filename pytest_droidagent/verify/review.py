"""The verification of one episode: what is still to be asked, and the saving of each answer."""

from __future__ import annotations

import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from ..core.files import write_bytes
from ..core.screen import Screen, is_blank
from ..core.secrets import mask, mask_data
from ..models.client import Client, Refused, Reply
from . import prompts
from .lenses import NAMES, draw_lenses
from .questions import ACTIONS, Question, questions
from .trace import Trace
from .verdicts import VERDICTS, Answer, StepVerdict, Verdicts, read_verdicts

PREVIOUS = "verdicts.previous.json"


class Review:
    """The questions about one episode, and the answers so far, which it stores in ``folder``.

    Making one writes nothing. Threads may share it. With no model, only loops are looked for.
    """

    def __init__(
        self,
        trace: Trace,
        model: str | None,
        actions: Collection[str] = tuple(ACTIONS),
        repeats: int = 1,
        folder: Path | None = None,
    ) -> None:
        self.source = trace.folder
        self.folder = folder or trace.folder
        self.goal = trace.episode.goal
        self.has_actions = any(step.action for step in trace.episode.steps)
        self.questions = questions(trace, actions)
        #: The questions that the model is asked. A loop is rejected without it.
        self.asked: list[Question] = []
        steps = []
        for question in self.questions:
            if question.loop:
                steps.append(_unanswered(question))
            elif model and question.checked:
                steps.append(_unanswered(question))
                self.asked.append(question)

        facts = [question.facts(with_pixels=bool(model)) for question in self.questions]
        verdicts = Verdicts(
            model=model,
            prompts=prompts.version(),
            episode=prompts.digest(mask_data([self.goal, facts])),
            actions=sorted(actions),
            steps=steps,
        )
        self._use(verdicts, repeats)
        self._resumed = False
        self._lock = threading.Lock()

    def _use(self, verdicts: Verdicts, repeats: int) -> None:
        """Go on from these verdicts, with an empty answer for each repeat that they lack."""
        self.verdicts = verdicts
        self.verdicts.repeats = repeats
        #: The verdicts' steps, by their index in the episode.
        self.steps = {step.index: step for step in verdicts.steps}
        for question in self.asked:
            answers = self.steps[question.index].answers
            while len(answers) < repeats:
                answers.append(Answer())

    def resume(self) -> None:
        """Take over the stored answers. Raises ``UsageError`` if they are to other questions."""
        stored = read_verdicts(self.folder)
        if stored is None or not stored.model or not self.verdicts.model:
            return
        difference = _what_differs(stored, self.verdicts)
        if difference:
            raise UsageError(
                f"cannot resume: {self.folder / VERDICTS} was made with {difference}. "
                "Leave out --resume to start again."
            )
        stored.error = None
        self._use(stored, repeats=max(stored.repeats, self.verdicts.repeats))
        self._resumed = True

    def begin(self) -> None:
        """Save what code alone has found. What a model was paid for is not overwritten."""
        if not self._resumed and self._may_have_stored_answers():
            if not self.verdicts.model:
                return
            (self.folder / VERDICTS).replace(self.folder / PREVIOUS)
        for step in self.verdicts.loops:
            self._lenses(self.questions[step.index])
        self.verdicts.write(self.folder)

    def _may_have_stored_answers(self) -> bool:
        try:
            stored = read_verdicts(self.folder)
        except UsageError:  # The file is damaged, or a later release's.
            return True
        return stored is not None and any(step.description for step in stored.steps)

    def pending(self) -> list[tuple[Question, int]]:
        """Return each question and repeat that has no verdict, in the order of the history."""
        pending = []
        for repeat in range(self.verdicts.repeats):
            for question in self.asked:
                if not self._answer(question, repeat).verdict:
                    pending.append((question, repeat))
        return pending

    def describe(self, client: Client, question: Question, repeat: int) -> None:
        """Have a step's target described. This first call is told nothing of the task."""
        answer = self._answer(question, repeat)
        if answer.description is not None:
            return
        reply = self._ask_for_description(client, question, repeat)
        description = prompts.one_line(mask(reply.text)) if reply else ""
        with self._lock:
            answer.description = description or mask(question.outline) or "Nothing is known of it."
            self._save(reply)

    def _ask_for_description(self, client: Client, question: Question, repeat: int) -> Reply | None:
        """Return the model's reply, unless there is no picture to show or it refuses."""
        lenses = self._lenses(question)
        if not lenses or question.regions is None:
            return None
        x, y = question.regions.point
        width, height = question.size
        spot = prompts.SPOT.format(x=x / width, y=y / height)
        try:
            return client.ask(
                "describe", spot, lenses, system=prompts.DESCRIBE, temperature=0, seed=repeat
            )
        except Refused:
            return None

    def judge(self, client: Client, question: Question, repeat: int) -> None:
        """Have a step judged. It and all the steps before it must have been described."""
        history = [self._step_record(each, repeat) for each in self.questions[: question.index]]
        step = self._step_record(question, repeat)
        record = prompts.record(mask(self.goal), history, mask(question.subtask), step)
        reply = None
        try:
            reply = client.ask(
                "judge",
                record,
                system=prompts.JUDGE,
                schema=prompts.SCHEMA,
                temperature=0,
                seed=repeat,
            )
            verdict, reason = prompts.read_judgement(mask(reply.text))
        except Refused as refusal:
            verdict = "undecided"
            reason = str(refusal)
        with self._lock:
            answer = self._answer(question, repeat)
            answer.verdict = verdict
            answer.reason = reason
            self._save(reply)

    def give_up(self, cause: str) -> None:
        """Store why the pending steps have not been judged."""
        with self._lock:
            self.verdicts.error = cause
            self._save()

    def _answer(self, question: Question, repeat: int) -> Answer:
        return self.steps[question.index].answers[repeat]

    def _step_record(self, question: Question, repeat: int) -> Any:
        """Return what the judge is told of one step."""
        step = self.steps.get(question.index)
        target = step.answers[repeat].description if step and step.answers else question.outline
        facts = {
            "step": question.turn,
            "action": question.action,
            "target": target,
            "failed": question.error,
            "note": question.loop,
        }
        return mask_data({name: fact for name, fact in facts.items() if fact})

    def _save(self, reply: Reply | None = None) -> None:
        """Count a reply's tokens, and write the verdicts. The caller holds the lock."""
        if reply:
            tokens = (reply.input_tokens or 0) + (reply.output_tokens or 0)
            if tokens:
                self.verdicts.tokens = (self.verdicts.tokens or 0) + tokens
        self.verdicts.write(self.folder)

    def _lenses(self, question: Question) -> tuple[bytes, ...]:
        """Return a step's lenses, drawn and stored once. A missing or black screenshot has none."""
        step = self.steps[question.index]
        stored = [self.folder / name for name in step.lenses]
        if stored and all(path.exists() for path in stored):
            return tuple(path.read_bytes() for path in stored)
        try:
            image = Screen(screenshot=question.screenshot).image
        except OSError as error:
            where = f"step {question.turn} of {self.source}"
            raise UsageError(f"cannot read the screenshot of {where}: {error}") from None
        if image is None or question.regions is None or is_blank(image):
            return ()
        lenses = draw_lenses(image, question.regions)
        names = [f"lenses/{question.index:03}-{name}.jpg" for name in NAMES]
        for name, lens in zip(names, lenses, strict=True):
            write_bytes(self.folder / name, lens)
        step.lenses = names
        return lenses


def _unanswered(question: Question) -> StepVerdict:
    step = StepVerdict(
        index=question.index, step=question.turn, action=question.shown, loop=question.loop
    )
    if question.regions:
        step.point = question.regions.point
        step.control = question.regions.control
        step.group = question.regions.group
    return step


def _what_differs(stored: Verdicts, ours: Verdicts) -> str | None:
    """Say what the stored verdicts were made with, if that is not what ours are made with."""
    if stored.model != ours.model:
        return f"the model {stored.model}, not {ours.model}"
    if stored.prompts != ours.prompts:
        return "other prompts than this release has"
    if stored.actions != ours.actions:
        return f"--actions {','.join(stored.actions)}"
    same_steps = [step.index for step in stored.steps] == [step.index for step in ours.steps]
    if stored.episode != ours.episode or not same_steps:
        return "a trace that has changed since"
    return None
