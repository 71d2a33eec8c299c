"""What the proxy has to know about one vendor's API."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal

from ...core.errors import UsageError
from ..calls import Answer, Call, Tokens
from ..service import PLACEHOLDER_KEY, Service, first_set, require

#: What a call asks for, if an agent cannot do without it. To count a prompt uses no tokens.
Purpose = Literal["text", "embeddings", "counting"]


class Dialect(ABC):
    """Says how one API's clients are led to the proxy, and how its calls are read."""

    #: Also the first part of its calls' paths at the proxy.
    name: str
    #: The vendor's own address, and the variables that name another.
    url: str
    addresses: tuple[str, ...]
    #: The variables that hold its keys.
    keys: tuple[str, ...]

    @abstractmethod
    def variables(self, address: str, real: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that lead its clients to the proxy's ``address``."""

    @abstractmethod
    def service(self, call: Call, real: Mapping[str, str]) -> Service:
        """Return the service that the agent would have called, or raise ``UsageError``."""

    @abstractmethod
    def purpose(self, call: Call) -> Purpose | None:
        """Return what a call asks for. With ``None``, to ask in vain is no outage."""

    @abstractmethod
    def tokens(self, answer: Answer) -> Tokens | None:
        """Return the usage that a whole answer tells, if it tells any."""

    @abstractmethod
    def reply(self, answer: Answer) -> str:
        """Return the text that the model wrote, without its thinking and its tool calls."""

    @abstractmethod
    def answering_model(self, answer: Answer) -> str:
        """Return the service's own name for the model that answered, or no text."""

    def normalised(self, call: Call) -> Call:
        """Return a call without what differs between the ways to address one service."""
        return call

    def model(self, call: Call) -> str:
        """Return the model that a call asks for, or no text."""
        return str(call.body.get("model") or "")

    def is_last(self, event: str) -> bool:
        """Say whether a client takes this event for the end of a stream that went well."""
        return False

    def asking_for_usage(self, call: Call) -> bytes | None:
        """Return a body that asks for the usage too, if the call's own would not get it."""
        return None

    def is_usage_alone(self, event: str) -> bool:
        """Say whether an event is the one that ``asking_for_usage`` brings about."""
        return False

    def _key(self, own_key: str, names: Sequence[str], real: Mapping[str, str]) -> str:
        """Return the agent's own key, or else the first of these variables that is set.

        A server that the user has named may need no key, and then gets none.
        """
        if own_key not in ("", PLACEHOLDER_KEY):
            return own_key
        if first_set(real, names):
            return require(real, "model key", names)
        if first_set(real, self.addresses):
            return ""
        raise UsageError(f"no model key: set {self.keys[0]} in the environment or in .env.")
