"""The former name of ``storage.results.baseline``."""

from ..results.baseline import kept_from, read_baseline, save_baseline

__all__ = ["kept_from", "read_baseline", "save_baseline"]
