"""Where a task's state file is."""

import re
from pathlib import Path


def state_file(folder: Path, suite: str, task: str) -> Path:
    """Return ``<folder>/<suite>/<Task>.yaml``, which serves every test and trial of the task."""
    return folder / _safe_file_name(suite) / f"{_safe_file_name(task)}.yaml"


def _safe_file_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", name)
