import json
import os
import shutil
import zlib

import pytest

from tests.support.model_server import ModelServer


def answer(call):
    """A model whose every reply depends on all that it was shown. It rejects step 4."""
    seen = zlib.crc32(json.dumps(call.body, sort_keys=True).encode())
    if call.role == "describe":
        return f"What: control {seen}."
    step = json.loads(call.parts[-1]["text"])["step_to_review"]["step"]
    return {"reason": f"reason {seen}", "verdict": "reject" if step == 4 else "accept"}


@pytest.fixture
def no_key(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server(no_key, monkeypatch):
    with ModelServer(answer) as server:
        yield server.use(monkeypatch)


@pytest.fixture
def shop(fixtures, tmp_path):
    """A Tree-of-Lens trajectory: right, right, a swipe, wrong, wrong, a loop."""
    return shutil.copytree(fixtures / "verify/tree-of-lens", tmp_path / "data") / "7_1"
