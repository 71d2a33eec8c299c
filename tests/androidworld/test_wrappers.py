"""android_world's own model wrappers, whose addresses are fixed, behind the proxy."""

import socket
from types import SimpleNamespace

import pytest

from pytest_droidagent.androidworld import loading
from tests.androidworld.test_baselines import WIFI
from tests.support import vendors
from tests.support.model_server import KEY, ModelServer

pytestmark = pytest.mark.android_world
DONE = 'Reason: it is over.\nAction: {"action_type": "status", "goal_status": "complete"}'
WRAPPERS = {"openai": 'Gpt4Wrapper("gpt-4o")', "gemini": 'GeminiGcpWrapper("gemini-2.5-flash")'}


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(loading.load("agents.infer"), "time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def server(project, monkeypatch, waits):
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with ModelServer(lambda call: vendors.reply(call, DONE)) as server:
        settings = f"OPENAI_BASE_URL={server.url}\nGOOGLE_GEMINI_BASE_URL={server.origin}"
        project.write(".env", f"{settings}\nOPENAI_API_KEY={KEY}\nGCP_API_KEY={KEY}")
        yield server


def play(project, vendor, *arguments):
    project.write(
        "conftest.py",
        f"""
        import pytest
        from android_world.agents import infer, m3a

        @pytest.fixture
        def agent(android_world_env):
            return m3a.M3A(android_world_env, infer.{WRAPPERS[vendor]})
        """,
    )
    project.run(*WIFI, *arguments)
    (result,) = project.metrics()
    return result


@pytest.mark.parametrize("vendor", WRAPPERS)
def test_they_are_metered_and_replayed(project, server, vendor):
    live = play(project, vendor, "--droid-record=record")
    assert (live["ending"], live["tokens"]) == ("done", 1100)
    assert KEY in " ".join(server.calls[0].headers.values())
    (project.path / ".env").unlink()
    replayed = play(project, vendor, "--droid-record=replay")
    assert (replayed["ending"], replayed["tokens"], len(server.calls)) == ("done", 1100, 1)


@pytest.mark.parametrize(
    ("reply", "ending", "calls"),
    [
        (vendors.OUTAGES["openai"][0], "error", 3),
        (vendors.REFUSED_ACCOUNTS["openai"][0], "error", 1),
        (vendors.LONG_PROMPTS["openai"], "raised", 1),
    ],
)
def test_gpt4wrapper_does_not_retry_for_ever(project, server, reply, ending, calls):
    server.answer = lambda call: reply
    assert (play(project, "openai")["ending"], len(server.calls)) == (ending, calls)
