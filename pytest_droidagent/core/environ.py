"""Changes the process's environment for a while."""

import os
from collections.abc import Mapping
from typing import Self


class Override:
    """A context manager that sets environment variables, and restores them at its end."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._before = {name: os.environ.get(name) for name in values}

    def __enter__(self) -> Self:
        os.environ.update(self._values)
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()

    def undo(self) -> None:
        """Restore the variables, except those that other code has set since."""
        for name, before in self._before.items():
            if os.environ.get(name) != self._values[name]:
                continue
            if before is None:
                del os.environ[name]
            else:
                os.environ[name] = before
