"""Metering, caps and cassettes, as a user meets them."""

import json
import os
import shlex
import shutil
import sys
import time

import pytest

from tests.support.model_server import KEY, ModelServer, failure

WIFI = "--droid-tasks=SystemWifiTurnOn"
ROUTE = ["Settings", "Network & internet", "Internet", "Wi-Fi", "DONE"]
AGENTS = """
import os
import openai

class Asking:
    prompt = os.environ.get("PROMPT", "What next?")
    def __init__(self, client=None):
        self.client = client or openai.OpenAI()
        self.messages = [{"role": "user", "content": self.prompt}]
    def ask(self):
        completion = self.client.chat.completions.create(model="gpt-4o", messages=self.messages)
        return completion.choices[0].message.content
    def step(self, goal, screen):
        if (reply := self.ask()) == "DONE":
            return {"action_type": "status", "goal_status": "complete"}
        self.messages.append({"role": "assistant", "content": reply})
        return {"action_type": "click", "index": screen.find(text=reply).index}

class AskingOnce(Asking):
    def step(self, goal, screen):
        self.messages[0]["content"] = goal
        self.ask()
        return {"action_type": "status", "goal_status": "complete"}

class Swallowing(Asking):
    "It knows the way, and so would succeed with no model."
    def ask(self):
        try:
            super().ask()
        except BaseException:
            pass
        route = ["Settings", "Network & internet", "Internet", "Wi-Fi", "DONE"]
        return route[len(self.messages) - 1]
"""


def next_label(call):
    return ROUTE[sum(message["role"] == "assistant" for message in call.body["messages"])]


@pytest.fixture
def server(project, monkeypatch):
    project.write("agents.py", AGENTS)
    project.configure(droid_agent="agents:Asking")
    with ModelServer(next_label) as server:
        yield server.use(monkeypatch)


def forget_the_service(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")


def test_an_agent_is_metered_and_never_holds_the_key(project, server):
    project.write(
        "test_agent.py",
        f"""
        import os, openai, pytest

        def test_agent(android_task, emulator, agent):
            assert agent.client.api_key != "{KEY}"
            assert emulator.run(agent, android_task).success
            with pytest.raises(openai.PermissionDeniedError):
                agent.ask()
            assert type(agent)().ask() == "Settings"  # the test's own call is not the agent's
        """,
    )
    before = dict(os.environ)
    project.run(WIFI).assert_outcomes(passed=1)
    (result,) = project.metrics()
    assert (result["tokens"], result["cost"], result["model"]) == (550, 0.00175, "gpt-4o")
    assert (result["usage"]["agent"]["calls"], len(server.calls)) == (5, 6)
    assert {
        n: v for n, v in os.environ.items() if n != "PYTEST_CURRENT_TEST"
    }.items() <= before.items()


@pytest.mark.parametrize("built", ["on import", "by a session's fixture"])
def test_a_client_that_outlives_its_item_is_metered(project, server, built):
    if built == "on import":
        project.write(
            "agents.py", f"{AGENTS}\nCLIENT = openai.OpenAI()\nmake = lambda: Asking(CLIENT)"
        )
        project.configure(droid_agent="agents:make")
    else:
        project.write(
            "conftest.py",
            """
            import openai, pytest

            client = pytest.fixture(lambda: openai.OpenAI(), scope="session", name="client")

            @pytest.fixture
            def agent(client):
                from agents import Asking
                return Asking(client)
            """,
        )
    project.run(WIFI, "--droid-trials=2").assert_outcomes(passed=2)
    assert [result["tokens"] for result in project.metrics()] == [550, 550]


def test_a_fixture_may_name_the_service(project, server, monkeypatch):
    forget_the_service(monkeypatch)
    project.write(
        "conftest.py",
        f"""
        import pytest

        @pytest.fixture
        def agent(monkeypatch):
            from agents import Asking
            monkeypatch.setenv("OPENAI_BASE_URL", "{server.url}")
            monkeypatch.setenv("OPENAI_API_KEY", "{KEY}")
            return lambda goal: Asking().ask()
        """,
    )
    project.run(WIFI)
    assert project.metrics()[0]["tokens"] == 110
    assert "OPENAI_BASE_URL" not in os.environ


def test_a_swallowed_outage_is_an_error_unless_a_retry_succeeded(project, server):
    server.answer = lambda call: failure(429) if len(server.calls) == 2 else next_label(call)
    project.run(WIFI, "--droid-agent=agents:Swallowing").assert_outcomes(passed=1)
    server.answer = lambda call: failure(503, "down for now")
    result = project.run(WIFI, "--droid-agent=agents:Swallowing", "--droid-record=record")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*ModelError: the model service at * answered 503: down for now"])
    assert project.metrics()[0]["score"] is None
    assert not (project.path / "cassettes").exists()


@pytest.mark.parametrize(
    ("agent", "cap", "ending", "calls"),
    [("Asking", 220, "tokens", 2), ("Swallowing", 250, "tokens", 3), ("Asking", 550, "done", 5)],
)
def test_the_token_cap_fails_an_episode(project, server, agent, cap, ending, calls):
    project.run(WIFI, f"--droid-agent=agents:{agent}", f"--droid-max-tokens={cap}")
    (result,) = project.metrics()
    assert (result["ending"], result["tokens"], len(server.calls)) == (ending, 110 * calls, calls)
    assert result["outcome"] == ("success" if ending == "done" else "failure")


@pytest.mark.parametrize(("workers", "cap"), [([], 0.002), ([], 0.00175), (["-n2"], 0.002)])
def test_the_cost_cap_stops_the_run(project, server, workers, cap):
    trials = 1 if cap == 0.00175 else 8  # reached by the very last call
    result = project.run(WIFI, f"--droid-trials={trials}", f"--droid-max-cost=${cap}", *workers)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert 0 <= len(server.calls) - (5 if trials == 1 else 6) <= len(workers)
    summary = json.loads((project.last_run / "run.json").read_text())
    assert f"--droid-max-cost is {cap}" in summary["stopped"]
    assert summary["totals"]["failures"] == 0
    assert summary["totals"]["episodes"] <= 4
    result.stdout.fnmatch_lines(["*the run has spent $0.00*"])


def test_the_whole_spend_includes_the_attempts_that_were_void(project, server):
    project.run(WIFI, "--droid-max-cost=0.0005", "--droid-out=run").assert_outcomes(errors=1)
    result = project.run(WIFI, "--droid-resume=run")
    tokens = 110 * len(server.calls)
    result.stdout.fnmatch_lines([f"The whole run spent * and {tokens} tokens in 2 episodes."])


def test_a_cap_on_an_agent_whose_calls_are_not_seen_is_reported(project):
    result = project.run(WIFI, "--droid-max-tokens=5", "--droid-max-cost=1")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["--droid-max-cost was not enforced in 1 of 1 episodes*"])
    (line,) = project.metrics()
    assert (line["tokens"], line["cost"], line["components"]["cost"]) == (None, None, None)
    assert "--droid-max-tokens was not enforced: no model call was seen." in line["notes"]


def test_an_unmetered_agent_calls_the_service_itself(project, server):
    project.run(WIFI, "--droid-unmetered").assert_outcomes(passed=1)
    assert (project.metrics()[0]["tokens"], len(server.calls)) == (None, 5)


def test_auto_records_then_replays_with_the_recorded_latency(project, server, monkeypatch):
    server.answer = lambda call: time.sleep(0.05) or next_label(call)
    project.run(WIFI, "--droid-record=auto").assert_outcomes(passed=1)
    (recorded,) = project.metrics()
    (cassette,) = project.path.glob("cassettes/builtin/*/SystemWifiTurnOn-0.json")
    seconds = sum(json.loads(cassette.read_text())["step_seconds"][0])
    assert seconds >= 0.25

    forget_the_service(monkeypatch)
    budget = f"--droid-score=time_budget={seconds / 1.5 / recorded['max_steps']}"
    project.run(WIFI, "--droid-record=auto", budget, "--droid-max-cost=0.0001").assert_outcomes(1)
    (replayed,) = project.metrics()
    assert replayed["components"]["latency"] == -2.5
    assert (replayed["usage"], len(server.calls)) == (recorded["usage"], 5)


def test_update_pays_only_for_the_calls_that_miss(project, server, monkeypatch):
    project.run(WIFI, "--droid-record=update").assert_outcomes(passed=1)
    (cassette,) = project.path.glob("cassettes/builtin/*/SystemWifiTurnOn-0.json")
    written = cassette.stat().st_mtime_ns
    project.run(WIFI, "--droid-record=update").assert_outcomes(passed=1)
    assert (len(server.calls), cassette.stat().st_mtime_ns) == (5, written)

    data = json.loads(cassette.read_text())
    data["calls"][2]["request"]["body"]["model"] = "an older model"
    cassette.write_text(json.dumps(data))
    project.run(WIFI, "--droid-record=update").assert_outcomes(passed=1)
    assert (len(server.calls), "an older model" in cassette.read_text()) == (6, False)
    forget_the_service(monkeypatch)
    project.run(WIFI, "--droid-record=replay").assert_outcomes(passed=1)


def test_a_goal_with_another_time_is_a_miss(project, server):
    suite = """
    from pytest_droidagent import Task

    class Alarm(Task):
        goal = "Set an alarm for {}."
        def check(self, device):
            return True
    """
    project.configure(droid_agent="agents:AskingOnce", droid_suite="alarms")
    project.write("alarms.py", suite.format("7:30 AM"))
    project.run("--droid-record=record").assert_outcomes(passed=1)
    project.write("alarms.py", suite.format("9:45 PM") + "\n")
    result = project.run("--droid-record=replay")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*-body.messages*7:30 AM.", "*+body.messages*9:45 PM."])


def test_an_agent_on_azure_is_replayed_with_none_of_its_variables(project, server, monkeypatch):
    forget_the_service(monkeypatch)
    project.write("agents.py", AGENTS.replace("openai.OpenAI()", "openai.AzureOpenAI()"))
    settings = f"AZURE_OPENAI_ENDPOINT={server.origin}\nOPENAI_API_VERSION=2024-10-21"
    dotenv = project.write(".env", f"{settings}\nAZURE_OPENAI_API_KEY={KEY}")
    project.run(WIFI, "--droid-record=record").assert_outcomes(passed=1)
    dotenv.unlink()
    project.run(WIFI, "--droid-record=replay").assert_outcomes(passed=1)
    assert [call.headers["api-key"] for call in server.calls] == [KEY] * 5


def test_a_miss_fails_the_item_whatever_is_swallowed(project, server, monkeypatch):
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent):
            try:
                emulator.run(agent, android_task)
            except Exception:
                pass
        """,
    )
    project.configure(droid_agent="agents:Swallowing", droid_cassettes="tapes", droid_trials=2)
    result = project.run(WIFI, "--droid-record=replay")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*there is no cassette *tapes*SystemWifiTurnOn-0.json*"])

    saving = "--droid-save-baseline=baseline.json"
    project.run(WIFI, "--droid-record=record", saving).assert_outcomes(passed=2)
    monkeypatch.setenv("PROMPT", "What now?")
    result = project.run(WIFI, "--droid-record=replay", "--droid-baseline=baseline.json")
    result.assert_outcomes(failed=2)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*-body.messages*: What next?", "*+body.messages*: What now?"])
    verdicts = {(line["outcome"], line["verdict"]) for line in project.metrics()}
    assert (verdicts, len(server.calls)) == ({("failure", "broken")}, 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--droid-record=rewind"], "expected one of record, replay, auto, off"),
        (["--droid-max-cost=0"], "expected more than 0 dollars"),
        (["--droid-max-cost=1,50"], "expected a number"),
        (["--droid-price=m=0,15/0,6"], "expected MODEL=IN/OUT"),
        (["--droid-replay-ignore=("], "is not a regular expression"),
        (["--droid-record=replay", "--droid-unmetered"], "needs the proxy"),
        (["--droid-record=record", "--droid-cassettes=pytest.ini"], "takes a folder"),
    ],
)
def test_bad_options(project, arguments, message):
    result = project.run(WIFI, *arguments)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()


def test_two_outside_agents_are_recorded_on_two_workers_and_replayed_with_no_key(
    project, monkeypatch, request
):
    shutil.copytree(
        request.config.rootpath / "examples/black_box", project.path, dirs_exist_ok=True
    )
    command = f"cmd:{shlex.quote(sys.executable)} adb_agent.py {{goal}}"
    project.write(
        "test_agent.py",
        f"""
        import pytest

        @pytest.mark.parametrize(
            "agent", [{command!r}, "sdk_agent:run"], ids=["adb", "sdk"], indirect=True
        )
        def test_agent(android_task, emulator, agent, essential_states):
            episode = emulator.run(agent, android_task)
            assert episode.success
            assert episode == essential_states
        """,
    )
    monkeypatch.setenv("OPENAI_LOG", "debug")
    loud = [WIFI, "-vv", "-rA", "--showlocals", "--log-level=1"]
    loud += ["--droid-score=time_budget=0.05,token_budget=40"]

    def quoting_the_key(call):
        if len(server.calls) == 1 or not call.images or any(c.images for c in server.calls[:-1]):
            return next_label(call)
        return failure(429, f"slow down, {call.headers['authorization']}")

    with ModelServer(quoting_the_key) as server:
        project.write(".env", f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY={KEY}")
        more = ["-n2", "--log-file=all.log", "--junitxml=junit.xml"]
        first = project.run(*loud, *more, "--droid-record=record", "--snapshot-update")
    first.assert_outcomes(passed=2)
    assert {call.headers["authorization"] for call in server.calls} == {f"Bearer {KEY}"}
    recorded = sorted(project.metrics(), key=lambda result: result["variant"])
    assert [(result["steps"], result["tokens"]) for result in recorded] == [(4, 550)] * 2
    for result in recorded:
        log = (project.last_run / result["trace"] / "calls.jsonl").read_bytes()
        calls = [json.loads(line) for line in log.splitlines()]
        assert [call["step"] for call in calls if call["status"] == 200] == [1, 2, 3, 4, 5]

    (project.path / ".env").unlink()
    second = project.run(*loud, "--droid-record=replay")
    second.assert_outcomes(passed=2)
    replayed = sorted(project.metrics(), key=lambda result: result["variant"])
    for before, after in zip(recorded, replayed, strict=True):
        for name in ("score", "components", "steps", "tokens", "cost", "usage"):
            assert before[name] == after[name]
        assert after["progress"][0] == after["progress"][1] > 0

    stored = [path.read_bytes() for path in project.path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in data for data in stored)
    assert KEY not in "\n".join(first.outlines + first.errlines)
    assert not any("base64" in path.read_text() for path in project.path.glob("cassettes/*/*/*"))


@pytest.mark.parametrize("how", ["factory", "unmetered", "command"])
def test_an_empty_key_is_an_error_that_names_it(project, server, monkeypatch, how):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    as_node_dies = "Missing credentials. Please pass an `apiKey`" + "\n    at client.js" * 15
    project.write("program.py", f"raise SystemExit({as_node_dies!r})")
    arguments = {
        "factory": [],
        "unmetered": ["--droid-unmetered"],
        "command": [f"--droid-agent=cmd:{shlex.quote(sys.executable)} program.py"],
    }
    project.run(WIFI, *arguments[how]).assert_outcomes(errors=1)
    (result,) = project.metrics()
    assert result["outcome"] == "error"
    assert result["error"].startswith("ModelAccountError: no model key: OPENAI_API_KEY is missing")


def test_a_client_that_finds_no_key_on_import_stops_the_run(project, server, monkeypatch):
    forget_the_service(monkeypatch)
    project.write("agents.py", f"{AGENTS}\nCLIENT = openai.OpenAI()")
    result = project.run(WIFI)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "no model key: OPENAI_API_KEY is missing or empty" in result.stderr.str()


@pytest.mark.parametrize("agent", ["agents:Swallowing", "s2"])
def test_an_empty_account_is_an_error_even_if_swallowed(project, server, agent):
    server.answer = lambda call: failure(400, "Your credit balance is too low")
    project.run(WIFI, f"--droid-agent={agent}").assert_outcomes(errors=1)
    (result,) = project.metrics()
    assert result["error"].startswith("ModelAccountError: the model service at 127.0.0.1")


def test_an_agent_on_a_local_server_needs_no_key(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    project.write("agents.py", AGENTS.replace("OpenAI()", "OpenAI(api_key='none')"))
    project.run(WIFI).assert_outcomes(passed=1)
    assert project.metrics()[0]["models"] == ["gpt-4o"]
