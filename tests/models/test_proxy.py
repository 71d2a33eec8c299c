"""The model proxy, through the real ``openai`` client."""

import json
import random
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress
from itertools import pairwise

import openai
import pytest

from pytest_droidagent.core.episode import Episode, Key
from pytest_droidagent.models.account import Account, RunLimits
from pytest_droidagent.models.calls import split_events
from pytest_droidagent.models.cassette import Cassette, Player
from pytest_droidagent.models.environment import proxy_variables
from pytest_droidagent.models.meter import parse_prices
from pytest_droidagent.models.proxy import ModelProxy
from pytest_droidagent.models.service import PLACEHOLDER_KEY
from tests.support.model_server import KEY, ModelServer, Raw, failure

HELLO = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "hello"}]}
CHAT_USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}
CHAT_USAGE["prompt_tokens_details"] = {"cached_tokens": 400}
RESPONSE = {
    "model": "gpt-4o-mini-2024-07-18",
    "error": None,
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "a\u2028b"}]}],
    "usage": {
        "input_tokens": 1000,
        "output_tokens": 100,
        "input_tokens_details": {"cached_tokens": 400},
    },
}


def stream(*events, **headers):
    texts = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in events)
    data = "".join(f"data: {text}\n\n" for text in texts).encode()
    return Raw(data, 200, {"Content-Type": "text/event-stream", **headers})


def every_api(call):
    if "/responses" in call.path and not call.body.get("stream"):
        return Raw(RESPONSE)
    if "/responses" in call.path:
        delta = {"type": "response.output_text.delta", "delta": "a\u2028b"}
        return stream(delta, {"type": "response.completed", "response": RESPONSE})
    if not call.body.get("stream"):
        return Raw({"choices": [{"message": {"content": "a\u2028b"}}], "usage": CHAT_USAGE})
    chunks = [{"choices": [{"delta": {"content": text}}]} for text in ("a\u2028", "b")]
    asked = call.body.get("stream_options", {}).get("include_usage")
    return stream(*chunks, *[{"choices": [], "usage": CHAT_USAGE}] * bool(asked), "[DONE]")


def chat(client):
    return client.chat.completions.create(**HELLO).choices[0].message.content


def streamed_chat(client):
    # A chunk with usage alone would raise here, as it does in many agents.
    chunks = client.chat.completions.create(**HELLO, stream=True)
    return "".join(chunk.choices[0].delta.content for chunk in chunks)


def responses(client):
    return client.responses.create(model="gpt-4o-mini", input="hello").output_text


def streamed_responses(client):
    events = client.responses.create(model="gpt-4o-mini", input="hello", stream=True)
    return "".join(event.delta for event in events if event.type.endswith("delta"))


def settled(account):
    account.close(cut_short=False).write(episode := Episode("task"))
    return episode


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def connect(server):
    """Gives an account, and a client as an agent would build it."""
    with ExitStack() as stack:
        stack.callback((proxy := ModelProxy()).close)

        def connect(variables=None, *, player=None, recording=None, key=PLACEHOLDER_KEY, **terms):
            if variables is None:
                variables = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY}
            account = Account(RunLimits(**terms), variables, player, recording)
            stack.callback(account.terms.upstream.close)
            url = f"{proxy.open(account.serve)}/v1"
            return account, stack.enter_context(openai.OpenAI(base_url=url, api_key=key))

        yield connect


@pytest.mark.parametrize("ask", [chat, streamed_chat, responses, streamed_responses])
def test_each_api_is_metered_and_replayed(server, connect, ask, tmp_path):
    server.answer = every_api
    account, client = connect(recording=Cassette(calls=[]))
    assert ask(client) == "a\u2028b"
    live = settled(account)
    assert (live.tokens, live.cost, live.model) == (1100, 0.00018, "gpt-4o-mini")
    assert live.usage["agent"].calls == 1
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"

    account.recording.write(tmp_path / "cassette.json", Key("suite", "test", "task", 0))
    account, client = connect({}, player=Player(tmp_path / "cassette.json"))
    assert ask(client) == "a\u2028b"
    assert settled(account).usage == live.usage
    assert len(server.calls) == 1


def test_an_agent_that_asks_for_a_streams_usage_gets_it(server, connect):
    server.answer = every_api
    _, client = connect()
    options = {"stream": True, "stream_options": {"include_usage": True}}
    assert list(client.chat.completions.create(**HELLO, **options))[-1].usage.prompt_tokens == 1000


def test_a_server_that_rejects_stream_options_is_asked_without(server, connect):
    server.answer = lambda call: failure(400) if "stream_options" in call.body else every_api(call)
    account, client = connect()
    assert streamed_chat(client) == "a\u2028b"
    episode = settled(account)
    assert (episode.tokens, episode.cost, episode.usage["agent"].calls) == (None, None, 1)
    assert "no usage for 1 of 1 calls" in episode.notes[0]


def test_a_stream_is_passed_on_as_it_arrives():
    def chunks():
        yield b"data: 1\n\nda"
        raise AssertionError("the first event had to wait for the second")

    assert next(split_events(chunks())) == "data: 1"


def test_events_do_not_depend_on_where_a_stream_is_cut():
    rng, events = random.Random(7), ["event: a\r\ndata: é", "data: \u2028", "data: [DONE]"]
    data = "\r\n\r\n".join(events).encode() + b"\n\n"
    for _ in range(200):
        cuts = [0, *sorted(rng.sample(range(len(data)), 6)), len(data)]
        assert list(split_events(data[a:b] for a, b in pairwise(cuts))) == events


def test_roles_are_metered_apart_from_many_threads(connect):
    account, client = connect()
    roles = ["planner", "worker", "worker", None] * 3

    def call(role):
        client.chat.completions.create(**HELLO, extra_headers=role and {"X-Droid-Role": role})

    threads = [threading.Thread(target=call, args=[role]) for role in roles]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    tokens = {role: usage.input_tokens for role, usage in settled(account).usage.items()}
    assert tokens == {"planner": 300, "worker": 600, "agent": 300}


@pytest.mark.parametrize(
    ("model", "prices", "cost"),
    [
        ("my-model", [], None),
        ("my-model", ["My-Model = $2 / 10.0"], 0.0003),
        ("gpt-4o-mini", ["gpt-4o-mini=0/0"], 0),
        ("openai/gpt-4o-mini", [], 0.000021),
    ],
)
def test_prices(connect, model, prices, cost):
    account, client = connect(prices=parse_prices(prices))
    client.chat.completions.create(**HELLO | {"model": model})
    episode = settled(account)
    assert (episode.tokens, episode.cost) == (110, cost)
    assert bool(episode.notes) == (cost is None)


@pytest.mark.parametrize(
    ("answer", "ask"),
    [
        (failure(429), chat),
        (failure(503), responses),
        (failure(401, f"Incorrect API key: {KEY}"), chat),
        (Raw({"error": {"message": "overloaded"}}), chat),
        (Raw(b"<html>Sign in</html>", 200, {"Content-Type": "text/html"}), chat),
        (Raw({}, 302, {"Location": "/elsewhere"}), chat),
        (stream({"error": {"message": "overloaded"}}), streamed_chat),
        (
            stream({"choices": [{"delta": {"content": "a"}}]}, **{"Content-Length": 999}),
            streamed_chat,
        ),
    ],
)
def test_an_outage_stands_until_a_retry_succeeds(server, connect, answer, ask):
    server.answer = lambda call: answer
    account, client = connect(recording=Cassette(calls=[]))
    with pytest.raises(Exception, match=r".") as raised:
        ask(client.with_options(max_retries=0))
    assert "the model service at 127.0.0.1" in str(account.outage)
    assert KEY not in f"{raised.value} {account.outage}"
    assert len(server.calls) == 1

    server.answer = every_api
    client.chat.completions.create(**HELLO, extra_headers={"X-Droid-Role": "another"})
    assert account.outage
    ask(client)
    assert account.outage is None
    assert len(account.recording.calls) == 2


@pytest.mark.parametrize(
    ("event", "ask"),
    [
        ({"error": {"message": "overloaded"}}, streamed_chat),
        ({"error": "overloaded"}, streamed_chat),
        ({"error": {"message": "overloaded"}}, streamed_responses),
        ({"type": "error", "message": "overloaded"}, streamed_responses),
        ({"type": "response.failed", "response": {"error": "overloaded"}}, streamed_responses),
    ],
)
def test_a_streams_error_is_an_outage_before_the_service_hangs_up(server, connect, event, ask):
    answer = stream(event, **{"Content-Length": 999})
    answer.hang_up = threading.Event()
    server.answer = lambda call: answer
    account, client = connect()
    with suppress(openai.APIError):
        ask(client.with_options(max_retries=0))
    outage = account.outage
    answer.hang_up.set()
    assert "answered 200: overloaded" in str(outage)


def test_a_prompt_that_is_refused_is_no_outage(server, connect):
    server.answer = lambda call: failure(400, "too long", code="context_length_exceeded")
    account, client = connect()
    with pytest.raises(openai.BadRequestError) as raised:
        chat(client)
    assert raised.value.code == "context_length_exceeded"
    assert (account.outage, settled(account).tokens) == (None, None)


@pytest.mark.parametrize("cut_short", [False, True])
def test_a_service_that_the_agent_gave_up_on_is_an_outage(server, connect, cut_short):
    account, client = connect()
    asked, released = threading.Event(), threading.Event()
    server.answer = lambda call: (asked.set(), released.wait(30)) and "late"
    with pytest.raises(openai.APITimeoutError):
        chat(client.with_options(max_retries=0, timeout=openai.Timeout(10, read=0.05)))
    assert asked.wait(30)
    account.close(cut_short=cut_short)
    assert (account.outage is None) == cut_short
    released.set()


def test_only_the_episodes_own_address_is_served(server, connect):
    account, client = connect()
    origin = f"http://127.0.0.1:{client.base_url.port}"
    for url in (f"{origin}/v1", f"{origin}/{'0' * 32}/v1"):
        with pytest.raises(openai.PermissionDeniedError):
            chat(client.with_options(base_url=url))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{client.base_url}../../admin", b"{}")
    settled(account)
    with pytest.raises(openai.PermissionDeniedError, match="does not belong to the episode"):
        chat(client)
    assert not server.calls


def test_a_body_may_come_in_chunks_but_not_past_the_limit(server, connect):
    _, client = connect()
    url, data = f"{client.base_url}chat/completions", json.dumps(HELLO).encode()
    with urllib.request.urlopen(url, iter([data[:9], data[9:]])):
        assert server.calls[0].body == HELLO
    with pytest.raises(urllib.error.HTTPError) as raised:
        urllib.request.urlopen(urllib.request.Request(url, b"", {"Content-Length": 2**30}))
    assert b"the limit for a request is 100 MB" in raised.value.read()


def test_an_agents_own_key_serves_where_there_is_no_other(server, connect):
    chat(connect({"OPENAI_BASE_URL": server.url}, key="its-own")[1])
    assert server.calls[0].headers["authorization"] == "Bearer its-own"


def test_with_no_key_at_all_nothing_is_sent(connect):
    account, client = connect({})
    with pytest.raises(openai.AuthenticationError, match="set OPENAI_API_KEY"):
        chat(client)
    assert account.outage


def test_both_dialects_reach_azure(server, connect):
    real = {"AZURE_OPENAI_BASE": server.origin, "AZURE_OPENAI_API_KEY": KEY}
    real |= {"AZURE_OPENAI_API_VERSION": "v1", "AZURE_OPENAI_DEPLOYMENT_NAME": "usual"}
    account, client = connect(real)
    chat(client)
    given = proxy_variables(str(client.base_url).removesuffix("/v1/"), real, replaying=False)
    assert KEY not in (real | given).values()
    with openai.AzureOpenAI(
        azure_endpoint=given["AZURE_OPENAI_BASE"],
        api_key=given["AZURE_OPENAI_API_KEY"],
        api_version="v2",
        azure_deployment="its-own",
    ) as azure:
        chat(azure)
    assert [(call.path, call.headers["api-key"]) for call in server.calls] == [
        ("/openai/deployments/usual/chat/completions?api-version=v1", KEY),
        ("/openai/deployments/its-own/chat/completions?api-version=v2", KEY),
    ]
    assert settled(account).tokens == 220


def test_no_key_is_made_up_for_an_agent_that_chooses_by_it():
    given = proxy_variables("http://proxy", {"NO_PROXY": "corp"}, replaying=False)
    assert not [name for name in given if "KEY" in name or "AZURE" in name]
    assert given["no_proxy"] == "corp,127.0.0.1"
