"""Where a task's state file is."""

import re
from pathlib import Path


def state_file(folder: Path, suite: str, task: str) -> Path:
    """``<folder>/<suite>/<Task>.yaml``, whatever the test or trial."""

    def safe(name: str) -> str:
        return re.sub(r"[^\w.-]|^\.", "_", name)

    return folder / safe(suite) / f"{safe(task)}.yaml"
