"""Prompts and replies as the pages give them, and their differences."""

import json
import random
import shutil

import pytest

from pytest_droidagent.core import secrets
from pytest_droidagent.core.alignment import Moment
from pytest_droidagent.core.episode import Episode, Step
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.report.call_changes import call_changes, difference, summarise
from pytest_droidagent.report.calls import LoggedCall, by_moment, read_calls
from pytest_droidagent.report.pages import shortened

IMAGE = "<image screens/000.png>"
TAP = {"name": "tap", "arguments": '{"x": 1}'}


def test_the_stored_sample_is_read(fixtures, tmp_path):
    shutil.copy(fixtures / "formats" / "calls-1.jsonl", tmp_path / "calls.jsonl")
    (call,) = read_calls(tmp_path)
    assert call.messages == [
        ("user", f"Turn wifi on.\n{IMAGE}"),
        ("settings", '{\n  "max_tokens": 200\n}'),
    ]
    assert call.said == "Settings"


@pytest.mark.parametrize(
    "prompt",
    [
        {
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": [{"text": "Go."}, {"image_url": {"url": IMAGE}}]},
            ]
        },
        {
            "input": [{"role": "user", "content": [{"text": "Go."}, {"image_url": IMAGE}]}],
            "instructions": "Be brief.",
        },
        {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "contents": [{"role": "user", "parts": [{"text": "Go."}, {"inlineData": [IMAGE]}]}],
        },
    ],
    ids=["chat", "responses", "gemini"],
)
def test_each_vendors_prompt_reads_alike(prompt):
    messages = LoggedCall(1, 1, prompt=prompt).messages
    assert messages == [("system", "Be brief."), ("user", f"Go.\n{IMAGE}")]


def chat_event(**function):
    return {"choices": [{"delta": {"tool_calls": [{"function": function}]}}]}


@pytest.mark.parametrize(
    "response",
    [
        [{"choices": [{"message": {"tool_calls": [{"function": TAP}]}}]}],
        [chat_event(name="tap"), chat_event(arguments='{"x"'), chat_event(arguments=": 1}")],
        [
            {"response": {"output": []}},
            {"response": {"output": [{"type": "function_call", **TAP}]}},
        ],
        [{"content": [{"type": "tool_use", "name": "tap", "input": {"x": 1}}]}],
        [
            {"content_block": {"type": "tool_use", "name": "tap", "input": {}}},
            {"delta": {"partial_json": '{"x": 1}'}},
        ],
        [{"candidates": [{"content": {"parts": [{"functionCall": {**TAP, "args": {"x": 1}}}]}}]}],
    ],
)
def test_a_call_of_a_tool_is_a_part_of_what_the_model_said(response):
    assert LoggedCall(1, 1, reply="I tap.", response=response).said == 'I tap.\ntap {"x": 1}'


def test_a_response_of_an_unknown_form_is_shown_whole():
    assert "Go left" in LoggedCall(1, 1, reply="", response=[{"steps": ["Go left"]}]).said


def played(*turns, trace=None):
    steps = [Step(turn, None) for turn in turns]
    screens = [Screen() for _ in range(len(turns) + 1)]
    return Moment.all_of(Episode("Task", steps=steps, screens=screens, trace=trace))


def test_every_call_stands_beside_one_step():
    groups = by_moment([LoggedCall(1, step) for step in range(6)], played(1, 1, 3))
    steps = {index: [call.step for call in calls] for index, calls in groups.items()}
    assert steps == {0: [0, 1], 2: [2, 3], 3: [4, 5]}


def test_calls_are_paired_by_role_and_the_names_of_images_do_not_count(tmp_path):
    def logged(name, *calls):
        (tmp_path / name).mkdir()
        lines = [
            {"version": 1, "step": 1, "role": role, "prompt": {"input": text}, "reply": reply}
            for role, text, reply in calls
        ]
        (tmp_path / name / "calls.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return played(1, trace=tmp_path / name)[0]

    old = logged("old", ("worker", IMAGE, "left"))
    new = logged("new", ("manager", "Plan.", "1."), ("worker", "<image images/003.jpg>", "right"))
    assert summarise(call_changes(old, new), "AB") == [
        ("Prompt", "The same text"),
        ("Reply", "Differs in 1 line"),
        ("Model", "B made 1 more call at this step"),
    ]
    assert call_changes(played(1)[0], new) == []


@pytest.mark.parametrize("seed", range(10))
def test_a_difference_holds_every_line_that_only_one_text_has(seed):
    rng = random.Random(seed)
    old = [f"Rule {number}: tap it, then wait." for number in range(30)]
    new = [rng.choice([line] * 8 + [line.replace("tap", "hold"), "?"]) for line in old]
    del new[rng.randrange(30)]
    lines = difference("\n".join(old), "\n".join(new))
    shown = {(kind, "".join(span.text for span in spans)) for kind, spans in lines}
    assert {("old", line) for line in old if line not in new} <= shown
    assert {("new", line) for line in new if line not in old} <= shown


def test_a_secret_is_masked_before_a_text_is_cut(monkeypatch):
    monkeypatch.setattr(secrets, "_declared", {"open-sesame"})
    assert "sesame" not in repr(difference("Now say open-door.", "Now say open-sesame."))
    short = shortened("x" * 9_995 + "open-sesame" + "x" * 30_000)
    assert "open" not in short
    assert "[19,998 more characters are in calls.jsonl]" in short
