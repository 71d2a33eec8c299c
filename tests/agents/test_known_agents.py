"""Other people's agents, unmodified, with the commands of docs/black-box-agents.md.

They run when ``DROIDAGENT_AGENTS`` names a folder that holds a virtual environment for each, named
as below, and a checkout named ``Open-AutoGLM``.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support import agent_models
from tests.support.model_server import ModelServer

#: Each agent's environment, its heading in the docs, its model, and its steps.
AGENTS = [
    ("mobilerun", "mobilerun", agent_models.MobilerunModel, 5),
    ("autoglm", "Open-AutoGLM", agent_models.AutoGlmModel, 5),
    ("minitap", "minitap's mobile-use", agent_models.MinitapModel, 5),
    ("mobile-use", "PyPI's mobile-use", agent_models.MobileUseModel, 6),
]


def documented_options(root, heading):
    page = (root / "docs/black-box-agents.md").read_text().replace("\\\n", "")
    return shlex.split(re.search(rf"### {heading}\s+```sh\s+pytest (.*)", page)[1])


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent[0])
def test_it_passes_a_task_that_needs_typing(agent, project, simulator, phone, monkeypatch, request):
    name, heading, model, steps = agent
    if not os.environ.get("DROIDAGENT_AGENTS"):
        pytest.skip("DROIDAGENT_AGENTS does not name the folder of other people's agents")
    installed = Path(os.environ["DROIDAGENT_AGENTS"])
    root = request.config.rootpath
    monkeypatch.setenv("PATH", str(installed / name / "bin"), prepend=os.pathsep)
    shutil.copytree(root / "examples/black_box", project.path, dirs_exist_ok=True)
    (project.path / "Open-AutoGLM").symlink_to(installed / "Open-AutoGLM")
    options = [f"--droid-adb-server=127.0.0.1:{simulator.port}", "--droid-device=sim-0"]
    options += ["--droid-tasks=MarkorCreateFolder", *documented_options(root, heading)]

    with ModelServer(model(phone)) as server:
        server.use(monkeypatch)
        project.run("test_agent.py", *options).assert_outcomes(passed=1)

    (result,) = project.metrics()
    tokens = len(server.calls) * agent_models.USAGE["total_tokens"]
    assert (result["steps"], result["tokens"]) == (steps, tokens)
