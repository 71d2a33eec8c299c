"""``droidagent verify``, through the real client."""

import base64
import json
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from PIL import Image

from pytest_droidagent.core import secrets
from pytest_droidagent.verify import prompts
from pytest_droidagent.verify.verdicts import read_verdicts
from tests.support.model_server import KEY, failure

STATUS = "plan_execution_annotated_local_status.json"


def records(server):
    """What the judge was given, by step."""
    given = [json.loads(call.parts[-1]["text"]) for call in server.calls if call.role == "judge"]
    return {record["step_to_review"]["step"]: record for record in given}


def row(output, name):
    [line] = [line for line in output.splitlines() if line.startswith(name)]
    return " ".join(line.removeprefix(name).split())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_first_suspect_step_is_named(droidagent, server, shop):
    code, output = droidagent("verify", shop.parent)
    assert code == 1
    assert "first suspect: step 4, click(x=280, y=220): reason" in output
    assert "also suspect:  step 6 (loop)" in output
    assert "4/4" in output
    assert "880 tokens" in output
    steps = read_verdicts(shop).steps
    assert [step.verdict for step in steps] == ["accept", "accept", "reject", "accept", "reject"]
    assert steps[0].control == (218, 118, 343, 162)  # the detector's, without its unsure boxes
    assert steps[0].group == (4, 100, 356, 260)
    assert steps[2].group == (0, 180, 360, 260)  # the hierarchy's
    assert Counter(call.role for call in server.calls) == {"describe": 4, "judge": 4}
    assert {call.headers["authorization"] for call in server.calls} == {f"Bearer {KEY}"}
    assert {(call.body["temperature"], call.body["seed"]) for call in server.calls} == {(0, 0)}


def test_the_describer_sees_the_lenses_and_nothing_of_the_task(droidagent, server, shop):
    droidagent("verify", shop, "--jobs=1")
    calls = [call for call in server.calls if call.role == "describe"]
    assert "x=0.78, y=0.17" in calls[0].text
    for call, step in zip(calls, read_verdicts(shop).steps[:4], strict=True):
        assert "kettle" not in call.text.lower()
        sent = [base64.b64decode(url.partition(",")[2]) for url in call.images]
        assert sent == [(shop / name).read_bytes() for name in step.lenses]
        assert [max(Image.open(shop / name).size) for name in step.lenses] == [640, 1024]


def test_the_judge_has_each_earlier_step_with_its_own_target(droidagent, server, shop):
    droidagent("verify", shop, "--actions", "Click")
    record, said = records(server)[5], {s.step: s.description for s in read_verdicts(shop).steps}
    assert (record["goal"], record["subtask"]) == ("Put a kettle in the cart", "Add it to the cart")
    assert record["step_to_review"] == {"step": 5, "action": "click", "target": said[5]}
    field = 'What: EditText. Where: in a group with "Product".'
    assert record["earlier_steps"] == [
        {"step": 1, "action": "click", "target": said[1]},
        {"step": 2, "action": "input_text text='kettle'", "target": field},
        {"step": 3, "action": "swipe up"},
        {"step": 4, "action": "click", "target": said[4]},
    ]
    assert not any(call.images for call in server.calls if call.role == "judge")


def test_statistics_over_repeats(droidagent, server, shop):
    usual = server.answer
    server.answer = lambda call: "yes" if call.body["seed"] else usual(call)
    _, output = droidagent("verify", shop.parent / "trajectory.json", "--repeats", 2)
    assert "5 labelled steps: 2 right, 3 wrong (1 of them loops)." in output
    assert row(output, "TN (wrong, rejected)") == "1.5 +/- 0.5 0.0"
    assert row(output, "accuracy") == "0.70 +/- 0.10 0.40"
    assert row(output, "loops: found by code") == "1.00 +/- 0.00 0.00"
    assert "step 4; the first: the repeats disagree" in output


def test_azure(droidagent, server, shop, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    settings = {"API_KEY": KEY, "BASE": server.origin, "DEPLOYMENT_NAME": "eyes", "API_VERSION": 1}
    lines = (f"AZURE_OPENAI_{name}={value}\n" for name, value in settings.items())
    (shop.parent.parent / ".env").write_text("".join(lines))
    assert droidagent("verify", shop)[0] == 1
    assert {(call.path, call.headers["api-key"]) for call in server.calls} == {
        ("/openai/deployments/eyes/chat/completions?api-version=1", KEY)
    }


def test_loops_need_no_model(droidagent, no_key, shop):
    code, output = droidagent("verify", shop)
    assert (code, "--no-model" in output) == (2, True)
    code, output = droidagent("verify", shop, "--no-model")
    assert code == 1
    assert "step 6, click(x=280, y=140): a loop: it repeats step 5, which changed nothing" in output
    assert row(output, "accuracy") == "0.60 0.40"
    assert "being other actions: 1." in output
    edit(shop / STATUS, '"click"', r'" \uff23lick. "')
    assert droidagent("verify", shop, "--no-model") == (code, output)
    assert (shop / read_verdicts(shop).first_suspect.lenses[0]).exists()


@pytest.mark.parametrize(("reply", "code"), [("accept", 0), ("Hard to say.", 3), ("reject", 1)])
def test_exit_codes(droidagent, server, shop, reply, code):
    server.answer = lambda call: reply
    assert droidagent("verify", without_loop(shop))[0] == code


def without_loop(shop):
    status = json.loads((shop / STATUS).read_text())
    del status["executions"][5]
    (shop / STATUS).write_text(json.dumps(status))
    return shop


def test_a_trace_with_no_actions_cannot_be_told(droidagent, shop):
    (shop / STATUS).unlink()
    code, output = droidagent("verify", shop, "--no-model")
    assert (code, "it records no actions" in output) == (3, True)


def test_without_a_picture_the_hierarchy_describes(droidagent, server, shop):
    (shop / "task7_0.jpeg").unlink()
    Image.new("RGB", (360, 800)).save(shop / "task7_3.jpeg")  # a secure screen
    (shop / "task7_4.xml").unlink()
    droidagent("verify", shop)
    assert 'in a group with "Search"' in records(server)[1]["step_to_review"]["target"]
    assert 'in a group with "Toaster"' in records(server)[4]["step_to_review"]["target"]
    steps = read_verdicts(shop).steps
    assert [bool(step.lenses) for step in steps] == [False, True, False, True, True]
    assert steps[3].control == (255, 115, 306, 166)  # around the point


def test_a_filtered_step_does_not_stop_the_rest(droidagent, server, shop):
    def answer(call):
        refused = call.role == "describe" or "Search for kettle" in call.text
        return failure(400, "filtered", code="content_filter") if refused else "accept"

    server.answer = answer
    droidagent("verify", shop)
    verdicts = [step.verdict for step in read_verdicts(shop).steps]
    assert verdicts == ["accept", "undecided", "accept", "accept", "reject"]


def test_no_secret_is_sent_or_stored(droidagent, server, shop, monkeypatch):
    monkeypatch.setattr(secrets, "_declared", {"kettle"})
    server.answer = lambda call: {"verdict": "reject", "reason": f"\x1b[2J {KEY}"}
    _, output = droidagent("verify", shop)
    assert not any("kettle" in call.text for call in server.calls)
    stored = (shop / "verdicts.json").read_text()
    assert not any(text in output + stored for text in (KEY, "kettle", "\x1b[2J"))


def test_calls_run_together_up_to_the_bound(droidagent, server, shop):
    pair, slots, usual, over = threading.Barrier(2), threading.Semaphore(2), server.answer, []

    def answer(call):
        over.append(not slots.acquire(blocking=False))
        if len(over) <= 2:
            pair.wait(30)
        slots.release()
        return usual(call)

    server.answer = answer
    assert droidagent("verify", shop, "--jobs=2", "--repeats=2")[0] == 1
    assert over == [False] * 16


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_stopped_run_resumes_to_the_same_verdicts(droidagent, server, shop, tmp_path, stop):
    whole = shutil.copytree(shop, tmp_path / "whole")
    droidagent("verify", whole, "--repeats=2")
    needed, usual = [call.body for call in server.calls], server.answer
    server.calls.clear()

    def answer(call):
        if len(server.calls) == 6:  # the third step is described, and not yet judged
            process.send_signal(stop)
            if stop == signal.SIGKILL:
                process.wait()
        return usual(call)

    server.answer = answer
    command = [sys.executable, "-m", "pytest_droidagent.cli", "verify", shop, "--repeats=2"]
    with subprocess.Popen([*command, "--jobs=1"], preexec_fn=heed_interrupts) as process:
        assert process.wait(120) == (130 if stop == signal.SIGINT else -stop)
    assert read_verdicts(shop).steps[1].answers[0].verdict == "accept"
    if stop == signal.SIGKILL:
        del server.calls[5]  # it was never answered
    server.answer = usual
    assert droidagent("verify", shop, "--repeats=2", "--resume")[0] == 1
    assert (shop / "verdicts.json").read_text() == (whole / "verdicts.json").read_text()
    assert sorted(repr(call.body) for call in server.calls) == sorted(map(repr, needed))


def heed_interrupts():
    """A shell's background jobs inherit a SIGINT that is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_an_outage_leaves_no_hole_in_the_history(droidagent, server, shop, tmp_path):
    whole, usual = shutil.copytree(shop, tmp_path / "whole"), server.answer
    droidagent("verify", whole)
    server.answer = lambda call: failure(503) if "y=0.28" in call.text else usual(call)
    code, output = droidagent("verify", shop)
    assert (code, "answered 503" in output, "--resume" in output) == (3, True, True)
    assert {4, 5} <= {step.step for step in read_verdicts(shop).undecided}
    server.answer = usual
    droidagent("verify", shop, "--resume")
    assert read_verdicts(shop) == read_verdicts(whole)


def test_resume_refuses_other_questions_and_nothing_is_lost(droidagent, server, shop, monkeypatch):
    def refusal(*options):
        code, output = droidagent("verify", shop, "--resume", *options)
        assert code == 2
        return output

    droidagent("verify", shop)
    paid = (shop / "verdicts.json").read_bytes()
    assert droidagent("verify", shop, "--resume")[0] == 1
    assert "the model gpt-4o-mini, not other" in refusal("--model=other")
    assert "--actions click,input" in refusal("--actions=click")
    with monkeypatch.context() as patch:
        patch.setattr(prompts, "JUDGE", "Be kind.")
        assert "other prompts" in refusal()
    shutil.copy(shop / "task7_1.jpeg", shop / "task7_0.jpeg")
    assert "a trace that has changed" in refusal()
    droidagent("verify", shop, "--no-model")
    assert ((shop / "verdicts.json").read_bytes(), len(server.calls)) == (paid, 8)
    droidagent("verify", shop, "--model=other")
    assert (shop / "verdicts.previous.json").read_bytes() == paid


def test_out_leaves_the_traces_alone(droidagent, server, shop, tmp_path):
    twin, before = shutil.copytree(shop, tmp_path / "twin/7_1"), set(shop.iterdir())
    droidagent("verify", shop, twin, shop.parent, "--out", tmp_path / "out")
    assert len(list(tmp_path.glob("out/7_1-*/verdicts.json"))) == 2
    assert set(shop.iterdir()) == before
    code, output = droidagent("verify", shop, "--out", shop / STATUS)
    assert (code, "cannot write to" in output, len(server.calls)) == (2, True, 16)


def test_a_trajectory_as_it_was_before_the_detector_ran(droidagent, shop):
    (shop / "image_to_bbox_and_scores.json").unlink()
    edit(shop / STATUS, '"task7_', '"C:\\\\runs\\\\7_1\\\\task7_')
    (shop / STATUS).rename(shop / "plan_execution_annotated_status.json")
    assert "first suspect: step 6" in droidagent("verify", shop, "--no-model")[1]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (STATUS, '"x": 280', '"x": NaN', "at executions.0.position.x"),
        (STATUS, '"position"', '"place"', "a click needs a position"),
        (STATUS, '"goal"', '"aim"', "at plan.goal"),
        (STATUS, "task7_3", "task7_9", "neither task7_9.jpeg nor task7_9.xml"),
        (STATUS, "]", "", "not valid JSON"),
        ("image_to_bbox_and_scores.json", "218.4,", "", "small_bbox.0.region"),
        ("../trajectory.json", "7_1", "7_2", "no such folder"),
        ("../trajectory.json", "7_1", "../7_1", "outside its folder"),
    ],
)
def test_a_bad_file_is_refused_before_any_call(droidagent, server, shop, name, old, new, message):
    edit(shop / name, old, new)
    code, output = droidagent("verify", shop.parent)
    assert (code, server.calls) == (2, [])
    assert message in output


@pytest.mark.parametrize("option", ["--actions=swipe", "--actions=", "--repeats=0", "--jobs=999"])
def test_bad_options(droidagent, shop, option):
    code, output = droidagent("verify", shop, "--no-model", option)
    assert code == 2
    assert option.partition("=")[0] in output


def test_a_real_droidrun_trajectory(droidagent, server, captures, tmp_path):
    [trace] = captures.glob("droidrun-androidworld/ContactsAddContact*")
    droidagent("verify", trace, "--out", tmp_path)
    assert sorted(records(server)) == [2, 3, 4, 5, 6]
    assert records(server)[3]["subtask"] == 'Enter "Olivia" in the "First name" field.'
    assert len(list(tmp_path.glob("*/lenses/*.jpg"))) == 10
