"""s2 on the simulated phone, through the real client."""

import json

import pytest

from pytest_droidagent.storage.episodes import read_episode
from tests.support.model_server import KEY, failure
from tests.support.s2_model import OPEN_SETTINGS, S2Model, sections, tap

WIFI = ("--droid-tasks=SystemWifiTurnOn", "--droid-s2-text-only")
BACK = {"action_type": "navigate_back"}
NETWORK = tap("Network & internet")


def played(project):
    (line,) = project.metrics()
    return line, read_episode(project.last_run / line["trace"])


def asked(model, role):
    return [sections(call) for call in model.calls if call.role == role]


def interrupt(model, role, *replies):
    """Have the next calls of this role get these replies."""
    usual, replies = model.answer, list(replies)
    model.answer = lambda call: replies.pop(0) if call.role == role and replies else usual(call)


def test_it_solves_tasks_in_three_apps(project, model):
    tasks = "--droid-tasks=SystemWifiTurnOn,ContactsAddContact,MarkorCreateFolder"
    result = project.run(tasks)
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["*agent s2, model gpt-4o-mini*"])
    contact, folder, wifi = lines = project.metrics()
    assert [line["score"] for line in lines] == [90, 90, 90]
    counts = ("plans", "replans", "subtasks_planned", "subtasks_finished")
    assert [contact[name] for name in counts] == [4, 0, 3, 3]
    # Code judged the opening of the app and the three fields, and found every target.
    calls = {role: usage["calls"] for role, usage in contact["usage"].items()}
    assert calls == {"manager": 4, "worker": 9, "reflection": 6, "verifier": 2}
    assert contact["tokens"] == 21 * 110
    assert all(usage["seconds"] > 0 for usage in contact["usage"].values())
    assert folder["usage"]["grounding"]["calls"] == 1
    assert all(len(call.images) == 1 for call in model.calls)

    log = json.loads((project.last_run / contact["trace"] / "qa_log.json").read_bytes())
    assert (log["goal"], log["result"]["outcome"]) == (contact["goal"], "success")
    assert [question["passed"] for question in log["questions"]] == [True] * 6
    first_name = contact["goal"].split()[1]
    assert log["questions"][2] == {
        "step": 3,
        "subtask": "Fill in the form",
        "question": f'Does the field hold "{first_name}"?',
        "answer": f'"{first_name}"',
        "passed": True,
        "reason": "The text was read back.",
    }
    steps = read_episode(project.last_run / contact["trace"]).steps
    assert [s.action.press_enter for s in steps if s.action.text] == [False] * 3
    # The check passed after the fourth step, but it was the agent that ended the episode.
    assert (wifi["steps"], wifi["ending"]) == (5, "done")
    stored = (path.read_bytes() for path in project.last_run.rglob("*") if path.is_file())
    assert not any(KEY.encode() in data for data in stored)


def test_it_recovers_from_a_wrong_tap(project, model):
    model.answer = S2Model(detour=[BACK, tap("Connected devices", "Network preferences")])
    model.answer.recovery = [BACK | {"thought": "Undo."}, NETWORK]
    project.run(*WIFI).assert_outcomes(passed=1)
    line, episode = played(project)
    assert (line["replans"], line["components"]["replans"]) == (1, -1)
    assert [s.turn for s in episode.steps if s.verification and not s.verification.passed] == [4]
    assert line["components"]["verifier"] < 5
    (replan,) = [prompt for prompt in asked(model, "manager") if "Trouble" in prompt]
    assert replan["Trouble"] == 'click() on "Connected devices" failed. This is another page.'
    assert "Connection preferences" in replan["Screen"]  # the screen after the tap
    # Neither the replan nor the end of the subtask wiped the verdict.
    assert '"Connected devices": FAILED' in asked(model, "worker")[-1]["Latest steps"]
    assert not any(call.images for call in model.calls)


def test_it_breaks_out_of_a_loop_whose_every_step_passes(project, model):
    model.answer = S2Model(detour=[BACK, NETWORK] * 10, recovery=[NETWORK])
    project.run(*WIFI, "--droid-max-steps=14", "-q")
    troubles = [prompt["Trouble"] for prompt in asked(model, "manager") if "Trouble" in prompt]
    assert len(troubles) == 1
    assert troubles[0].startswith("A loop: ")
    line, episode = played(project)
    assert all(step.verification.passed for step in episode.steps[:-1])
    assert (line["outcome"], line["replans"]) == ("success", 1)


def test_a_tap_that_changes_nothing_fails_without_the_model(project, model):
    model.answer = S2Model(detour=[{"action_type": "keyboard_enter"}])
    project.run(*WIFI).assert_outcomes(passed=1)
    line, episode = played(project)
    assert episode.steps[2].verification.reason == "It had no effect."
    assert (line["replans"], line["usage"]["verifier"]["calls"]) == (1, 3)


def test_it_recovers_from_malformed_replies_and_a_rate_limit(project, model):
    cycle = [{"name": "a", "after": ["b"]}, {"name": "b", "after": ["a"]}]
    interrupt(model, "manager", failure(429), {"status": "continue", "subtasks": cycle})
    code = f"open({str(project.path / 'evaluated')!r}, 'w')"
    interrupt(model, "worker", code, '{"action_type": "click", "targ', {"action_type": "click"})
    interrupt(model, "reflection", "", "")
    interrupt(model, "verifier", "Looks fine, PASS", "pass")
    project.run(*WIFI).assert_outcomes(passed=1)
    line, episode = played(project)
    assert not (project.path / "evaluated").exists()
    assert "form a cycle" in asked(model, "manager")[2]["Your last reply was unusable"]
    assert asked(model, "worker")[3]["Your last reply was unusable"] == "click needs a target"
    # Two unusable replies running cost a step, and an unusable verdict is no pass.
    assert "no usable action" in episode.steps[0].error
    assert episode.steps[2].verification.passed is None
    assert (line["steps"], line["replans"], line["components"]["verifier"]) == (6, 0, 3.75)


def test_an_outage_is_an_error(project, model):
    model.answer = lambda call: failure(429, "Rate limit reached")
    result = project.run(*WIFI)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*429*Rate limit reached*"])
    assert [(line["outcome"], line["score"]) for line in project.metrics()] == [("error", None)]


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot help with that.",
        failure(400, "Too long", code="context_length_exceeded"),
        {"status": "continue", "subtasks": [{"name": "Again"}], "action_type": "done"},
        {"status": "continue", "subtasks": [{"name": "Again"}], "action_type": "fail"},
        {"action_type": "click", "target": "Nowhere", "index": None},
    ],
    ids=["prose", "too long", "always done", "always fail", "no such target"],
)
def test_a_useless_model_fails_within_the_budget(project, model, reply):
    model.answer = lambda call: reply
    project.run(*WIFI, "--droid-max-steps=2").assert_outcomes(failed=1)
    line, _ = played(project)
    assert (line["outcome"], line["ending"], line["steps"]) == ("failure", "steps", 2)
    assert len(model.calls) <= 2 * 4 * 2 + 2


def test_giving_up_leaves_the_subtask_unfinished(project, model):
    noted = OPEN_SETTINGS | {"note": "The code is 4711."}
    interrupt(model, "worker", noted, {"action_type": "answer", "text": 4711})
    interrupt(model, "manager", {"status": "continue", "subtasks": [{"name": "Look"}]})
    usual = model.answer
    late = {"manager": {"status": "infeasible"}, "worker": {"action_type": "fail"}}
    model.answer = lambda call: (
        late.get(call.role) if "answer(" in call.text and call.role in late else usual(call)
    )
    project.run(*WIFI).assert_outcomes(failed=1)
    line, episode = played(project)
    assert (line["ending"], episode.answer) == ("infeasible", "4711")
    assert (line["subtasks_planned"], line["subtasks_finished"], line["replans"]) == (1, 0, 1)
    assert asked(model, "manager")[-1]["Notes"] == "The code is 4711."


def test_a_recording_replays_with_no_key(project, model, monkeypatch):
    tasks = "--droid-tasks=SystemWifiTurnOn"
    project.run(tasks, "--droid-record=record").assert_outcomes(passed=1)
    recorded, calls = played(project)[0], len(model.calls)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    project.run(tasks, "--droid-record=replay").assert_outcomes(passed=1)
    replayed = played(project)[0]
    assert len(model.calls) == calls
    assert all(replayed[name] == recorded[name] for name in ("components", "tokens", "steps"))
