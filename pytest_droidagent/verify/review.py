"""The verification of one episode: what is still to be asked, and the saving of each answer."""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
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
    """Threads may share it. Making one writes nothing."""

    def __init__(
        self,
        trace: Trace,
        model: str | None,
        actions: Collection[str] = tuple(ACTIONS),
        repeats: int = 1,
        folder: Path | None = None,
    ) -> None:
        self.source, self.folder = trace.folder, folder or trace.folder
        self.goal = trace.episode.goal
        self.has_actions = any(step.action for step in trace.episode.steps)
        self.questions = questions(trace, actions)
        #: Those that the model is asked. A loop needs none.
        self.asked = [q for q in self.questions if model and q.checked and not q.loop]
        facts = [question.facts(bool(model)) for question in self.questions]
        self.verdicts = Verdicts(
            model=model,
            prompts=prompts.version(),
            episode=prompts.digest(mask_data([self.goal, facts])),
            actions=sorted(actions),
            steps=[_blank(q) for q in self.questions if q.loop or (model and q.checked)],
        )
        self._resumed = False
        self._lock = threading.Lock()
        self._make_room(repeats)

    def _make_room(self, repeats: int) -> None:
        self.steps = {step.index: step for step in self.verdicts.steps}
        self.verdicts.repeats = repeats
        for question in self.asked:
            answers = self.steps[question.index].answers
            answers += [Answer() for _ in range(repeats - len(answers))]

    def resume(self) -> None:
        """Take over the stored answers, which must be to the same questions."""
        stored, ours = read_verdicts(self.folder), self.verdicts
        if not (stored and stored.model and ours.model):
            return
        was, now = ([step.index for step in each.steps] for each in (stored, ours))
        changes = {
            f"the model {stored.model}, not {ours.model}": stored.model != ours.model,
            "other prompts than this release has": stored.prompts != ours.prompts,
            f"--actions {','.join(stored.actions)}": stored.actions != ours.actions,
            "a trace that has changed since": stored.episode != ours.episode or was != now,
        }
        if change := next((change for change, made in changes.items() if made), None):
            raise UsageError(
                f"cannot resume: {self.folder / VERDICTS} was made with {change}. "
                "Leave out --resume to start again."
            )
        self.verdicts, self._resumed, stored.error = stored, True, None
        self._make_room(max(stored.repeats, ours.repeats))

    def begin(self) -> None:
        """Save what code alone has found. What a model was paid for is not overwritten."""
        if not self._resumed and self._finds_answers():
            if not self.verdicts.model:
                return
            (self.folder / VERDICTS).replace(self.folder / PREVIOUS)
        for step in self.verdicts.loops:
            self._lenses(self.questions[step.index])
        self.verdicts.write(self.folder)

    def _finds_answers(self) -> bool:
        try:
            stored = read_verdicts(self.folder)
        except UsageError:  # damaged, or a later release's: it may hold some
            return True
        return bool(stored and any(a.description for step in stored.steps for a in step.answers))

    def pending(self) -> list[tuple[Question, int]]:
        """Each step and repeat that has no verdict, in the order of the history."""
        pairs = ((q, repeat) for repeat in range(self.verdicts.repeats) for q in self.asked)
        return [(q, repeat) for q, repeat in pairs if not self._answer(q, repeat).verdict]

    def describe(self, client: Client, question: Question, repeat: int) -> None:
        """The first call, which is told nothing of the task."""
        if (answer := self._answer(question, repeat)).description is not None:
            return
        reply = Reply("")
        if (lenses := self._lenses(question)) and question.regions:
            (x, y), (width, height) = question.regions.point, question.size
            spot = prompts.SPOT.format(x=x / width, y=y / height)
            try:
                reply = client.ask(
                    "describe", spot, lenses, system=prompts.DESCRIBE, temperature=0, seed=repeat
                )
            except Refused:
                reply = Reply("")
        with self._saving(reply):
            text = prompts.one_line(mask(reply.text))
            answer.description = text or mask(question.outline) or "Nothing is known of it."

    def judge(self, client: Client, question: Question, repeat: int) -> None:
        """The second call, for which this step and all before it must have been described."""
        *history, step = (self._entry(q, repeat) for q in self.questions[: question.index + 1])
        record = prompts.record(mask(self.goal), history, mask(question.subtask), step)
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
            reply, verdict, reason = Reply(""), "undecided", str(refusal)
        with self._saving(reply):
            answer = self._answer(question, repeat)
            answer.verdict, answer.reason = verdict, reason

    def give_up(self, cause: str) -> None:
        with self._saving(Reply("")):
            self.verdicts.error = cause

    def _answer(self, question: Question, repeat: int) -> Answer:
        return self.steps[question.index].answers[repeat]

    def _entry(self, question: Question, repeat: int) -> Any:
        step = self.steps.get(question.index)
        target = step.answers[repeat].description if step and step.answers else question.outline
        facts = {"step": question.turn, "action": question.action, "target": target}
        facts |= {"failed": question.error, "note": question.loop}
        return mask_data({name: fact for name, fact in facts.items() if fact})

    @contextmanager
    def _saving(self, reply: Reply) -> Iterator[None]:
        with self._lock:
            yield
            if spent := (reply.input_tokens or 0) + (reply.output_tokens or 0):
                self.verdicts.tokens = (self.verdicts.tokens or 0) + spent
            self.verdicts.write(self.folder)

    def _lenses(self, question: Question) -> tuple[bytes, ...]:
        """Draw and store a step's lenses; a missing or black screenshot gives none."""
        step = self.steps[question.index]
        if step.lenses and all((self.folder / name).exists() for name in step.lenses):
            return tuple((self.folder / name).read_bytes() for name in step.lenses)
        try:
            image = Screen(screenshot=question.screenshot).image
        except OSError as error:
            where = f"step {question.turn} of {self.source}"
            raise UsageError(f"cannot read the screenshot of {where}: {error}") from None
        if not (image and question.regions) or is_blank(image):
            return ()
        lenses = draw_lenses(image, question.regions)
        names = [f"lenses/{question.index:03}-{name}.jpg" for name in NAMES]
        for name, lens in zip(names, lenses, strict=True):
            write_bytes(self.folder / name, lens)
        step.lenses = names
        return lenses


def _blank(question: Question) -> StepVerdict:
    regions = vars(question.regions) if question.regions else {}
    return StepVerdict(
        index=question.index,
        step=question.turn,
        action=question.shown,
        loop=question.loop,
        **regions,
    )
