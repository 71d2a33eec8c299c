"""Each vendor's API at the proxy, through that vendor's real client."""

import json
import random
import urllib.request
from contextlib import ExitStack, suppress

import openai
import pytest
from PIL import Image

from pytest_droidagent.core import secrets
from pytest_droidagent.core.episode import Episode
from pytest_droidagent.core.errors import ModelAccountError, ModelError
from pytest_droidagent.models import direct, service
from pytest_droidagent.models.account import Account, RunLimits
from pytest_droidagent.models.calls import Answer, Call
from pytest_droidagent.models.cassette import Cassette
from pytest_droidagent.models.dialects import DIALECTS
from pytest_droidagent.models.environment import KEYS, ClientEnvironment, proxy_variables
from pytest_droidagent.models.proxy import ModelProxy
from pytest_droidagent.models.replies import RecordedReplies
from tests.support import vendors
from tests.support.model_server import KEY, ModelServer, Raw
from tests.support.vendor_agents import AGENTS

every_vendor = pytest.mark.parametrize("vendor", AGENTS)


@pytest.fixture
def server():
    with ModelServer(lambda call: vendors.reply(call, "Settings")) as server:
        yield server


@pytest.fixture
def png(tmp_path):
    Image.effect_noise((64, 128), 60).save(tmp_path / "noise.png")
    return (tmp_path / "noise.png").read_bytes()


@pytest.fixture
def connect():
    """Gives an account for these real variables, and points the environment at it."""
    with ExitStack() as stack:
        proxy = ModelProxy()
        stack.callback(proxy.close)

        def connect(real, **limits):
            account = Account(RunLimits(**limits), real, recording=Cassette(calls=[]))
            stack.callback(account.terms.upstream.close)
            account.given = proxy_variables(proxy.open(account.serve), real, replaying=False)
            stack.enter_context(ClientEnvironment(account.given))
            return account

        yield connect


def naming(server, vendor):
    address, key = vendors.VARIABLES[vendor]
    return {address: server.origin, key: KEY}


def settled(account):
    episode = Episode("task")
    account.close(cut_short=False).write(episode)
    return episode


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("vendor", "dollars_a_million"),
    [
        ("openai", 600 * 2.5 + 400 * 1.25 + 100 * 10),
        ("anthropic", 500 * 1 + 400 * 0.1 + 100 * 1.25 + 100 * 5),
        ("gemini", 600 * 0.3 + 400 * 0.03 + 100 * 2.5),
    ],
)
def test_cached_and_thinking_tokens(server, connect, png, vendor, dollars_a_million, streamed):
    account = connect(naming(server, vendor))
    assert AGENTS[vendor]().ask("Where?", png, streamed) == "Settings"
    usage = settled(account).usage["agent"]
    assert (usage.input_tokens, usage.output_tokens) == (1000, 100)
    assert usage.cost == pytest.approx(dollars_a_million / 1e6)
    assert "<image 64x128 " in json.dumps(account.recording.calls[0].request)


@every_vendor
def test_the_token_cap_refuses_the_next_call(server, connect, png, vendor):
    account = connect(naming(server, vendor), max_tokens=1100)
    agent = AGENTS[vendor]()
    agent.ask("Where?", png, False)
    with pytest.raises(Exception, match="the episode has used its 1100 tokens"):
        agent.ask("Where?", png, True)
    assert (account.out_of_tokens, len(server.calls)) == (True, 1)


@every_vendor
def test_who_is_to_blame_for_each_refusal(server, connect, png, vendor):
    account = connect(naming(server, vendor))
    agent = AGENTS[vendor]()
    replies = [(vendors.LONG_PROMPTS[vendor], type(None))]
    replies += [(reply, ModelError) for reply in vendors.OUTAGES[vendor]]
    replies += [(reply, ModelAccountError) for reply in vendors.REFUSED_ACCOUNTS[vendor]]
    for reply, kind in replies:
        server.answer = lambda call, reply=reply: reply
        with pytest.raises(Exception, match=reply.body["error"]["message"]):
            agent.ask("Where?", png, False)
        assert type(account.outage) is kind


@pytest.mark.parametrize(
    ("vendor", "data"),
    [
        ("anthropic", b'event: error\ndata: {"type": "error", "error": {"message": "Busy"}}\n\n'),
        ("gemini", b'{\n  "error": {"code": 503, "message": "Busy"}\n}\n'),
    ],
)
def test_an_error_in_a_stream_is_an_outage(server, connect, png, vendor, data):
    server.answer = lambda call: Raw(data, 200, {"Content-Type": "text/event-stream"})
    account = connect(naming(server, vendor))
    with suppress(Exception):
        AGENTS[vendor]().ask("Where?", png, True)
    assert "answered 200: Busy" in str(account.outage)


def test_anthropics_token_stays_a_bearer_token(server, connect, png):
    connect({"ANTHROPIC_BASE_URL": f"{server.origin}/gateway/", "ANTHROPIC_AUTH_TOKEN": KEY})
    AGENTS["anthropic"]().ask("Where?", png, False)
    (call,) = server.calls
    assert (call.path, call.headers["authorization"]) == ("/gateway/v1/messages", f"Bearer {KEY}")
    assert "x-api-key" not in call.headers


def test_a_gemini_key_in_the_address_is_sent_but_not_recorded(server, connect):
    account = connect({"GEMINI_API_BASE": f"{server.origin}/v1"})
    url = f"{account.given['GEMINI_API_BASE']}/models/m:generateContent?key=its-own"
    urllib.request.urlopen(url, b"{}").close()
    (call,) = server.calls
    assert (call.path, call.headers["x-goog-api-key"]) == (
        "/v1/models/m:generateContent",
        "its-own",
    )
    assert "its-own" not in account.recording.model_dump_json()


@pytest.mark.parametrize("path", ["AZURE_OPENAI_ENDPOINT/openai/v1/", "OPENAI_BASE_URL/"])
@pytest.mark.parametrize("query", [{}, {"api-version": "preview"}])
def test_azures_v1_api_needs_no_version(server, connect, path, query):
    account = connect({"AZURE_OPENAI_ENDPOINT": server.origin, "AZURE_OPENAI_API_KEY": KEY})
    name, _, rest = path.partition("/")
    with openai.OpenAI(base_url=f"{account.given[name]}/{rest}", default_query=query) as client:
        client.chat.completions.create(model="mine", messages=[])
    (call,) = server.calls
    assert (call.path, call.headers["api-key"]) == ("/openai/v1/chat/completions", KEY)


@pytest.mark.parametrize(
    ("dialect", "usage", "counts"),
    [
        # Gemini behind its OpenAI endpoint counts its thinking in the total alone.
        (
            "openai",
            {"prompt_tokens": 758, "completion_tokens": 102, "total_tokens": 1725},
            (758, 967),
        ),
        ("openai", {"prompt_tokens": 8, "total_tokens": 8}, (8, 0)),
        (
            "gemini",
            {"total_input_tokens": 7, "total_output_tokens": 2, "total_thought_tokens": 3},
            (7, 5),
        ),
    ],
)
def test_other_ways_to_tell_the_usage(dialect, usage, counts):
    tokens = DIALECTS[dialect].tokens(Answer(200, json.dumps({"usage": usage}).encode()))
    assert (tokens.input, tokens.output) == counts


def test_no_answer_however_odd_makes_a_dialect_raise():
    rng = random.Random(3)
    names = "usage usageMetadata choices message delta content candidates parts text output type"
    names += " response model error input_tokens output_tokens promptTokenCount total_tokens"

    def anything(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice([None, -1, 7, "text", "message", 1.5])
        if rng.random() < 0.3:
            return [anything(depth - 1), anything(depth - 1)]
        return {name: anything(depth - 1) for name in rng.sample(names.split(), 5)}

    for _ in range(300):
        answer = Answer(200, json.dumps(anything(4)).encode())
        for dialect in DIALECTS.values():
            tokens = dialect.tokens(answer)
            assert tokens is None or 0 <= tokens.cached + tokens.cache_written <= tokens.input
            assert isinstance(dialect.reply(answer) + dialect.answering_model(answer), str)


def test_every_vendors_key_is_masked_and_a_replay_holds_none(monkeypatch, tmp_path):
    monkeypatch.setattr(secrets, "_declared", set())
    for name in KEYS:
        monkeypatch.setenv(name, f"the-secret-of-{name}")
    real = service.variables(tmp_path)
    given = proxy_variables("http://127.0.0.1", real, replaying=True)
    assert {secrets.mask(real[name]) for name in KEYS} == {secrets.MASK}
    assert {given[name] for name in KEYS} == {service.PLACEHOLDER_KEY}


def test_a_replay_bars_each_vendor_and_each_named_server():
    real = {"OPENAI_BASE_URL": "http://127.0.0.1:8000/v1", "ANTHROPIC_BASE_URL": "http://x:port"}
    assert direct.service_addresses(real) == {
        ("api.openai.com", 443),
        ("api.anthropic.com", 443),
        ("generativelanguage.googleapis.com", 443),
        ("127.0.0.1", 8000),
    }


def test_the_log_stores_each_image_once_and_no_secret(server, connect, png, tmp_path, monkeypatch):
    monkeypatch.setattr(secrets, "_declared", {"hunter2"})
    account = connect(naming(server, "openai") | naming(server, "gemini"))
    AGENTS["openai"]().ask("Type hunter2", png, False)
    AGENTS["gemini"]().ask("Type hunter2", png, False)
    folder = tmp_path / "episode"
    account.log.write(folder, [])
    assert [path.read_bytes() for path in folder.glob("images/*")] == [png]
    text = (folder / "calls.jsonl").read_text()
    assert (text.count("<image images/000.png>"), text.count("Type ***")) == (2, 2)


@every_vendor
def test_the_log_answers_the_same_requests_again(server, connect, png, tmp_path, vendor):
    live = connect(naming(server, vendor))
    for streamed in (False, True):
        AGENTS[vendor]().ask("Where?", png, streamed)
    live.log.write(tmp_path / "episode", [])
    assert KEY not in (tmp_path / "episode/calls.jsonl").read_text()

    replay = connect(naming(server, vendor))
    replay.player = RecordedReplies([tmp_path / "episode"])
    assert replay.player.cassette.names_to_set == [vendors.VARIABLES[vendor][1]]
    for streamed in (True, False):
        assert AGENTS[vendor]().ask("Where?", png, streamed) == "Settings"
    assert (settled(replay).usage, len(server.calls)) == (settled(live).usage, 2)


@pytest.mark.parametrize(("pixel", "live_calls"), [((30, 1), 0), ((30, 60), 1)])
def test_a_logged_image_may_differ_only_in_the_status_bar(
    server, connect, png, tmp_path, pixel, live_calls
):
    live = connect(naming(server, "openai"))
    AGENTS["openai"]().ask("Where?", png, False)
    live.log.write(tmp_path / "episode", [])
    image = Image.open(tmp_path / "noise.png")
    image.putpixel(pixel, image.getpixel(pixel) ^ 1)
    image.save(tmp_path / "other.png")

    replay = connect(naming(server, "openai"))
    replay.player = RecordedReplies([tmp_path / "episode"])
    replay.goes_live = True
    AGENTS["openai"]().ask("Where?", (tmp_path / "other.png").read_bytes(), False)
    assert (replay.live_calls, len(server.calls)) == (live_calls, 1 + live_calls)


def test_the_log_answers_embeddings_and_other_calls_but_no_outage(server, connect, tmp_path):
    def ask():
        client = openai.OpenAI(max_retries=1)
        vector = client.embeddings.create(model="m", input="a", encoding_format="float")
        return vector.data[0].embedding, client.moderations.create(input="a").id

    answers = [
        Raw({"error": {"message": "busy"}}, 429, {"retry-after-ms": "1"}),
        Raw({"data": [{"embedding": [0.25, 0.5]}], "usage": {"prompt_tokens": 1}}),
        Raw({"id": "harmless"}),
    ]
    server.answer = lambda call: answers.pop(0)
    live = connect(naming(server, "openai"))
    assert ask() == ([0.25, 0.5], "harmless")
    live.log.write(tmp_path, [])
    replay = connect(naming(server, "openai"))
    replay.player = RecordedReplies([tmp_path])
    assert (ask(), replay.player.unplayed) == (([0.25, 0.5], "harmless"), [])


def test_the_log_is_written_as_its_sample_is(fixtures, tmp_path):
    sample = json.loads((fixtures / "formats/calls-1.jsonl").read_text())
    method, path = sample["to"].split()
    call = Call(method, path, json.dumps(sample["prompt"]).encode(), dialect="anthropic")
    log = Account(RunLimits(), {}).log
    log.current_step = lambda: sample["step"]
    answer = Answer(200, json.dumps(sample["response"][0]).encode())
    log.begin(call)(answer, sample["seconds"], sample["cost"])
    log.write(tmp_path, [])
    assert json.loads((tmp_path / "calls.jsonl").read_text()) == sample
