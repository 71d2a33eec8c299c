"""The former names of ``storage.results.result_set``."""

from ...core.result import TaskKey, Trial
from ..results.result_set import Conditions, ResultSet, TaskResults

Sample = ResultSet
Record = TaskResults
__all__ = ["Conditions", "Record", "Sample", "TaskKey", "Trial"]
