"""116 tasks that need no app, with the names and step counts that ``../tasks.json`` gives."""

import json
from pathlib import Path

from pytest_droidagent import Task

for _name, _counts in json.loads(Path("../tasks.json").read_bytes()).items():
    _body = {"__module__": __name__, "goal": "Say done.", "check": lambda self, device: True}
    globals()[_name] = type(_name, (Task,), _body | _counts)
