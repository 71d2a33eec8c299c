"""android_world's T3A and M3A, unmodified, on our client."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..models.client import Client, Refused, Reply
from ..tasks.instance import TaskInstance
from .loading import load
from .suite import environment

#: android_world's run.py, which is no part of its package, gives a guideline to this effect.
_MINIWOB_GUIDELINE = "The task takes place inside one mock app. Stay in it: never `navigate_home`."


class Llm:
    """Calls the model as android_world's ``Gpt4Wrapper`` does."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def predict(self, text_prompt: str) -> tuple[str, bool | None, Reply]:
        return self.predict_mm(text_prompt, [])

    def predict_mm(self, text_prompt: str, images: Sequence[Any]) -> tuple[str, bool | None, Reply]:
        """The model's text, whether it is safe, and a raw response that holds no key."""
        role = "summary" if text_prompt.rstrip().endswith("Summary of this step:") else "action"
        encoded = [load("agents.infer").array_to_jpeg_bytes(image) for image in images]
        try:
            reply = self._client.ask(role, text_prompt, encoded, temperature=0, max_tokens=1000)
        except Refused as error:
            if error.filtered:
                return "", False, Reply("")
            raise RuntimeError(str(error)) from None  # no outage: the prompt is the agent's own
        return reply.text, None, reply


def agent_class(name: str) -> Any:
    """The class of ``t3a`` or ``m3a``."""
    return getattr(load(f"agents.{name}"), name.upper())


def build(kind: Any, model: str, task: TaskInstance) -> object:
    """An agent of this class, on the task's device."""
    agent = kind(environment(task.device), Llm(Client(model)))
    if task.spec.suite.startswith("miniwob"):
        agent.set_task_guidelines([_MINIWOB_GUIDELINE])
    return agent
