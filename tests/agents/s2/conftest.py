import pytest

from tests.support.model_server import ModelServer
from tests.support.s2_model import S2Model


@pytest.fixture
def model(project, monkeypatch):
    """A project that runs s2 against a loopback model."""
    project.configure(droid_agent="s2")
    with ModelServer(S2Model()) as server:
        yield server.use(monkeypatch)
