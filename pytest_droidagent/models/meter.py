"""Adds up an episode's tokens, time and money."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..core.episode import Episode, Usage
from .calls import Tokens

#: Dollars for a million tokens in and out, by model.
Prices = Mapping[str, tuple[float, float]]


def parse_prices(entries: Iterable[str]) -> Prices:
    """Read ``MODEL=IN/OUT`` entries."""
    prices = {}
    for entry in entries:
        found = re.fullmatch(r"(.+)=\$?(\d*\.?\d+)/\$?(\d*\.?\d+)", entry.replace(" ", ""))
        if not found:
            raise ValueError(
                "expected MODEL=IN/OUT in dollars for a million tokens, "
                f"such as my-model=0.15/0.60, got {entry!r}"
            )
        prices[found[1].lower()] = float(found[2]), float(found[3])
    return prices


def cost(tokens: Tokens, models: Iterable[str], prices: Prices) -> float | None:
    """Return a call's dollars, by the first of its model's names that has a price.

    The user's ``prices`` come before the published ones.
    """
    names = [name.lower() for name in models if name]
    for name in names:
        if name in prices:
            input_price, output_price = prices[name]
            return (tokens.input * input_price + tokens.output * output_price) / 1e6
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_written,
    )
    for name in names:
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, name.rpartition("/")[2]).total_price)
    return None


class Meter:
    """The usage of one episode, by role."""

    def __init__(self) -> None:
        self.usage: dict[str, Usage] = {}
        self._models: Counter[str] = Counter()
        #: How many calls the service told no usage for.
        self._uncounted = 0
        #: The models that have no known price.
        self._unpriced: set[str] = set()

    def add(
        self, role: str, model: str, tokens: Tokens | None, cost: float | None, seconds: float
    ) -> None:
        """Count one call."""
        usage = self.usage.setdefault(role, Usage())
        usage.calls += 1
        usage.seconds = round(usage.seconds + seconds, 3)
        self._models[model] += 1
        if tokens is None:
            self._uncounted += 1
            return
        usage.input_tokens = (usage.input_tokens or 0) + tokens.input
        usage.output_tokens = (usage.output_tokens or 0) + tokens.output
        if cost is None:
            self._unpriced.add(model)
        else:
            usage.cost = round((usage.cost or 0) + cost, 10)

    @property
    def tokens(self) -> int | None:
        """All tokens, in and out; ``None`` if no call told its usage."""
        counts = []
        for usage in self.usage.values():
            counts += [usage.input_tokens, usage.output_tokens]
        known = [count for count in counts if count is not None]
        return sum(known) if known else None

    @property
    def seconds(self) -> float:
        return sum(usage.seconds for usage in self.usage.values())

    def write(self, episode: Episode) -> None:
        """Put the totals into an episode. With no call seen, it keeps what its agent reported."""
        if not self.usage:
            return
        costs = [usage.cost for usage in self.usage.values() if usage.cost is not None]
        episode.usage = self.usage
        episode.tokens = self.tokens
        episode.cost = round(math.fsum(costs), 10) if costs else None
        episode.models = tuple(sorted(model for model in self._models if model))
        most_called, _ = self._models.most_common(1)[0]
        episode.model = episode.model or most_called or None
        if self._uncounted:
            episode.notes.append(
                f"The service gave no usage for {self._uncounted} of {self._models.total()} "
                "calls, which tokens, cost and their caps leave out."
            )
        if self._unpriced:
            episode.notes.append(
                f"No price is known for {', '.join(sorted(self._unpriced))}, which the cost and "
                "its cap leave out. --droid-price gives one."
            )
