"""The real client, against a loopback service."""

import os
import socket

import pytest

from pytest_droidagent.core.errors import ModelError, UsageError
from pytest_droidagent.core.secrets import mask
from pytest_droidagent.models import client
from pytest_droidagent.models.client import Client, Refused, Reply
from pytest_droidagent.models.probe import probe
from pytest_droidagent.models.service import Service
from tests.support.model_server import KEY, ModelServer, Raw, failure

AZURE = {"AZURE_OPENAI_API_KEY": KEY, "OPENAI_API_VERSION": "v1"}


@pytest.fixture(autouse=True)
def _no_service(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if "OPENAI_" in name:
            monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        yield server.use(monkeypatch)


def test_a_call_carries_its_role_key_and_images(server):
    reply = Client("m").ask("worker", "hi \ud83d", [b"\xff\xd8", b"\x89PNG"], system="rules")
    assert reply == Reply("ok", 100, 10)
    (call,) = server.calls
    assert (call.role, call.headers["authorization"]) == ("worker", f"Bearer {KEY}")
    assert call.text == "rules\nhi \\ud83d"
    assert [url.partition(";")[0] for url in call.images] == ["data:image/jpeg", "data:image/png"]
    assert set(call.body) == {"model", "messages"}


def test_missing_usage_is_unknown_and_the_probe_sends_its_screenshot(server):
    server.usage = None
    assert Client("m").ask("r", "hi") == Reply("ok", None, None)
    assert (probe("m", b"\x89PNG"), len(server.calls[-1].images)) == ("ok", 1)


@pytest.mark.parametrize(
    ("variables", "deployment", "header"),
    [
        ({"AZURE_OPENAI_ENDPOINT": "{}/", **AZURE}, "m", "api-key"),
        (
            {
                "AZURE_OPENAI_BASE": "{}/openai/deployments/x/chat/completions?api-version=0",
                "AZURE_OPENAI_AD_TOKEN": KEY,
                "AZURE_OPENAI_API_VERSION": "v1",
                "AZURE_OPENAI_DEPLOYMENT_NAME": "prod",
            },
            "prod",
            "authorization",
        ),
    ],
)
def test_azure_in_either_spelling(tmp_path, variables, deployment, header):
    with ModelServer() as server:
        lines = (f"{name}={value.format(server.origin)}\n" for name, value in variables.items())
        (tmp_path / ".env").write_text("".join(lines))
        Client("m").ask("r", "hi")
    (call,) = server.calls
    assert call.path == f"/openai/deployments/{deployment}/chat/completions?api-version=v1"
    assert call.headers[header].endswith(KEY)
    assert Service.find().url("chat/completions", "m") == server.origin + call.path


def test_the_environment_beats_the_file_unless_it_is_empty(tmp_path, monkeypatch):
    saved = (
        '\ufeffexport OPENAI_API_KEY = "sk-from-the-file-123" # mine\r\n\r\nOPENAI_BASE_URL=\r\n'
    )
    (tmp_path / ".env").write_bytes(saved.encode())
    monkeypatch.setenv("OPENAI_API_KEY", "")
    service = Service.find()
    assert (service.key, service.host) == ("sk-from-the-file-123", "api.openai.com")
    assert mask(service.key) == "***"
    assert service.key not in repr(service)
    monkeypatch.setenv("OPENAI_API_KEY", "none\n")
    assert (Service.find().key, mask("none")) == ("none", "none")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "no model key: set OPENAI_API_KEY"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1/v1"}, "local server takes any value"),
        ({"OPENAI_BASE_URL": "127.0.0.1:8080"}, "must be an address"),
        ({"OPENAI_API_KEY": "sk-“quoted”"}, "not ASCII"),
        (AZURE, "no Azure endpoint"),
        ({"AZURE_OPENAI_BASE": "http://127.0.0.1", "OPENAI_API_KEY": KEY}, "no Azure key"),
        ({"AZURE_OPENAI_BASE": "http://127.0.0.1", "AZURE_OPENAI_API_KEY": KEY}, "API version"),
    ],
)
def test_what_is_missing_is_named(variables, message):
    with pytest.raises(UsageError, match=message):
        Service.named_in(variables)


def test_a_rejected_parameter_is_dropped_or_swapped_once(server):
    def picky(call):
        bad = [name for name in ("temperature", "max_completion_tokens") if name in call.body]
        return failure(400, f"Unsupported parameter: '{bad[0]}'") if bad else "ok"

    server.answer, model = picky, Client("m")
    for _ in range(2):
        assert model.ask("r", "hi", temperature=0, max_tokens=5).text == "ok"
    assert (len(server.calls), server.calls[-1].body["max_tokens"]) == (4, 5)


@pytest.mark.parametrize(
    ("reply", "calls", "message"),
    [
        (failure(429, "slow down"), 4, "answered 429: slow down"),
        (failure(503), 4, "answered 503"),
        (failure(401, f"Incorrect key {KEY}"), 1, r"Incorrect key \*\*\*"),
        (Raw(b"<html>Sign in", headers={"Content-Type": "text/html"}), 1, "Sign in"),
        (Raw({"error": {"message": "overloaded"}}), 1, "overloaded"),
        (Raw({"choices": []}), 1, "no chat completion"),
        (Raw(b'{"choices": ['), 1, "gave no answer"),
    ],
)
def test_trouble_with_the_service_is_a_model_error(server, reply, calls, message):
    server.answer = lambda call: reply
    with pytest.raises(ModelError, match=message) as raised:
        Client("m").ask("r", "hi")
    assert (len(server.calls), raised.type) == (calls, ModelError)


def test_a_silent_service_is_given_up_on(monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    monkeypatch.setattr(client, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        service = Service(f"http://127.0.0.1:{silent.getsockname()[1]}", KEY)
        with pytest.raises(ModelError, match="gave no answer"):
            Client("m", service).ask("r", "hi")


def test_a_refused_prompt_is_told_from_an_outage(server):
    server.answer = lambda call: failure(400, code="content_filter")
    with pytest.raises(Refused) as raised:
        Client("m").ask("r", "hi")
    assert raised.value.filtered
