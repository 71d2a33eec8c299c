"""The former name of ``storage.results.runs``."""

from ..results.runs import of_run

__all__ = ["of_run"]
