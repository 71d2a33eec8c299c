"""Tries a model with one screenshot."""

from contextlib import closing

from .client import Client

QUESTION = "This is a screenshot of an Android phone. In one sentence: what does it show?"


def probe(model: str, screenshot: bytes) -> str:
    """Return what a model says of a screenshot.

    Raises ``UsageError`` with no key, and ``ModelError`` with no reply.
    """
    with closing(Client(model)) as client:
        return client.ask("probe", QUESTION, [screenshot]).text.strip()
