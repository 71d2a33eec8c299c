"""One agent on each vendor's real client: metered, logged, replayed and let down."""

import json
import re
from importlib.util import find_spec
from pathlib import Path

# pytester forgets what a run imports, and these take seconds.
import anthropic  # noqa: F401
import google.genai  # noqa: F401
import openai
import pytest

from tests.support import vendor_agents, vendors
from tests.support.model_server import KEY, ModelServer

WIFI = "--droid-tasks=SystemWifiTurnOn"
ROUTE = ["Settings", "Network & internet", "Internet", "Wi-Fi", "DONE"]
every_vendor = pytest.mark.parametrize("vendor", vendors.VARIABLES)


def knows_the_way(call):
    taps = re.search(r"Taps so far: (\d)", json.dumps(call.body))[1]
    return vendors.reply(call, ROUTE[int(taps)])


@pytest.fixture
def server(project):
    project.write("agents.py", Path(vendor_agents.__file__).read_text())
    with ModelServer(knows_the_way) as server:
        yield server


def use(vendor, project, server, key=KEY):
    """Choose the vendor's agent, and name the server in ``.env``."""
    project.configure(droid_agent=f"agents:{vendor_agents.AGENTS[vendor].__name__}")
    address, key_name = vendors.VARIABLES[vendor]
    url = server.url if vendor == "openai" else server.origin
    return project.write(".env", f"{address}={url}\n{key_name}={key}")


def logged_calls(project):
    (log,) = project.last_run.glob("episodes/*/calls.jsonl")
    return [json.loads(line) for line in log.read_bytes().splitlines()]


@every_vendor
def test_each_client_is_metered_logged_and_replayed_with_no_key(project, server, vendor):
    dotenv = use(vendor, project, server)
    project.run(WIFI, "--droid-record=record").assert_outcomes(passed=1)
    (live,) = project.metrics()
    model = vendor_agents.AGENTS[vendor].model
    assert (live["steps"], live["tokens"], live["models"]) == (5, 5500, [model])
    assert all(KEY in " ".join(call.headers.values()) for call in server.calls)

    calls = logged_calls(project)
    assert [(call["step"], call["reply"]) for call in calls] == list(enumerate(ROUTE, 1))
    assert {(call["role"], call["model"]) for call in calls} == {("agent", model)}
    assert "<image screens/000.png>" in json.dumps(calls[0]["prompt"])
    assert not list(project.last_run.glob("episodes/*/images"))

    dotenv.unlink()
    project.run(WIFI, "--droid-record=replay").assert_outcomes(passed=1)
    (replayed,) = project.metrics()
    for name in ("score", "steps", "tokens", "cost", "usage", "models"):
        assert replayed[name] == live[name]
    assert logged_calls(project) == calls
    assert len(server.calls) == 5
    stored = [path.read_bytes() for path in project.path.rglob("*.json*")]
    assert not any(KEY.encode() in data or b"iVBOR" in data for data in stored)


@every_vendor
def test_an_outage_and_an_empty_account_are_errors(project, server, vendor):
    use(vendor, project, server)
    replies = {
        "ModelError": vendors.OUTAGES[vendor][0],
        "ModelAccountError": vendors.REFUSED_ACCOUNTS[vendor][0],
    }
    for kind, reply in replies.items():
        server.answer = lambda call, reply=reply: reply
        project.run(WIFI).assert_outcomes(errors=1)
        (result,) = project.metrics()
        assert result["error"].startswith(f"{kind}: the model service at 127.0.0.1")
        assert logged_calls(project)[0]["status"] == reply.status


@pytest.mark.parametrize("vendor", ["anthropic", "gemini"])
def test_an_empty_key_is_an_error_that_names_it(project, server, vendor):
    use(vendor, project, server, key="")
    project.run(WIFI).assert_outcomes(errors=1)
    assert f"{vendors.VARIABLES[vendor][1]} is missing or empty" in project.metrics()[0]["error"]


def test_a_replay_with_no_cassette_makes_no_call_though_it_has_a_key(project, server):
    use("anthropic", project, server)
    result = project.run(WIFI, "--droid-record=replay")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*there is no cassette*"])
    assert not server.calls


def test_a_fixed_address_works_live_is_said_to_be_unseen_and_fails_a_replay(project, server):
    use("anthropic", project, server)
    fixed = f"Anthropic(base_url='{server.origin}', max_retries=0)"
    project.write(
        "agents.py", Path(vendor_agents.__file__).read_text().replace("Anthropic()", fixed)
    )
    result = project.run(WIFI, "--droid-record=record")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["In 1 of 1 episodes, --droid-record saw no model call*"])
    assert all(KEY in " ".join(call.headers.values()) for call in server.calls)

    result = project.run(WIFI, "--droid-record=replay")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*tried to call 127.0.0.1 itself during a replay*"])
    assert len(server.calls) == 5


def test_the_log_may_be_left_out(project, server):
    use("openai", project, server)
    project.run(WIFI, "--droid-no-call-log", "--droid-max-steps=1")
    assert project.metrics()[0]["tokens"] == 1100
    assert not list(project.last_run.glob("episodes/*/calls.jsonl"))


@pytest.mark.parametrize("service", ["openai", "azure"])
def test_openais_module_level_client_follows_each_episode(project, server, monkeypatch, service):
    for setting in ("api_type", "api_version", "azure_endpoint"):
        monkeypatch.setattr(openai, setting, None)
    use("openai", project, server)
    if service == "azure":
        settings = f"AZURE_OPENAI_ENDPOINT={server.origin}\nOPENAI_API_VERSION=2024-10-21"
        project.write(".env", f"{settings}\nAZURE_OPENAI_API_KEY={KEY}")
    source = Path(vendor_agents.__file__).read_text()
    project.write("agents.py", source.replace("openai.OpenAI()", "openai"))
    project.run(WIFI, "--droid-trials=2", "--droid-max-steps=1")
    assert [result["tokens"] for result in project.metrics()] == [1100, 1100]
    assert all(("deployments" in call.path) == (service == "azure") for call in server.calls)


@pytest.mark.skipif(
    not find_spec("litellm"),
    reason="LiteLLM is not installed; it needs later versions than our lowest",
)
def test_litellm_reaches_every_vendor_through_its_own_variables(project, server, monkeypatch):
    for name in ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_OFFLINE_MODE", "HF_HUB_OFFLINE"):
        monkeypatch.setenv(name, "true")
    models = ["anthropic/claude-haiku-4-5", "azure/mine", "gemini/gemini-2.5-flash", "gpt-4o"]
    project.write(
        "test_agent.py",
        f"""
        import agents, pytest

        @pytest.mark.parametrize("model", {models})
        def test_agent(android_task, emulator, model):
            assert emulator.run(agents.OnLiteLLM(model), android_task).success
        """,
    )
    addresses = {"OPENAI": server.url, "GEMINI": f"{server.origin}/v1beta"}
    addresses |= {"ANTHROPIC": server.origin, "AZURE": server.origin}
    lines = [f"{name}_API_BASE={url}\n{name}_API_KEY={KEY}" for name, url in addresses.items()]
    dotenv = project.write(".env", "\n".join(lines))

    def steps_and_tokens():
        return [(result["steps"], result["tokens"]) for result in project.metrics()]

    project.run(WIFI, "--droid-record=record", subprocess=True).assert_outcomes(passed=4)
    assert steps_and_tokens() == [(5, 5500)] * 4
    assert [call.path.partition("?")[0] for call in server.calls[::5]] == [
        "/v1/messages",
        "/openai/deployments/mine/chat/completions",
        "/v1beta/models/gemini-2.5-flash:generateContent",
        "/v1/chat/completions",
    ]

    def overloaded(call):
        if "/messages" in call.path:
            return vendors.OUTAGES["anthropic"][0]
        return vendors.OUTAGES["gemini" if "gemini" in call.path else "openai"][0]

    server.answer = overloaded
    project.run(WIFI, subprocess=True).assert_outcomes(errors=4)

    dotenv.unlink()
    server.calls.clear()
    project.run(WIFI, "--droid-record=replay", subprocess=True).assert_outcomes(passed=4)
    assert (steps_and_tokens(), server.calls) == ([(5, 5500)] * 4, [])
