import json
import random
import shutil

import pytest

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.verify.prompts import read_judgement
from pytest_droidagent.verify.verdicts import Answer, StepVerdict, read_verdicts


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"reason": "why", "verdict": "reject"}', "reject"),
        ('Sure!\n```json\n{"Verdict": "ACCEPT.", "Reason": "why"}\n```', "accept"),
        ('<think>{"verdict": "accept"}?</think> {"reason": "why", "verdict": "No"}', "reject"),
        ('{"result": {"reason": "why\n", "verdict": "undecided"}}', "undecided"),
    ],
)
def test_a_judgement_is_found_in_what_surrounds_it(reply, verdict):
    assert read_judgement(reply) == (verdict, "why")


@pytest.mark.parametrize(
    "reply",
    ["", "I would not accept it", '{"verdict": "maybe"}', '{"verdict": "acc', '{"a":' * 1500],
    ids=range(5),
)
def test_any_other_reply_is_undecided(reply):
    verdict, reason = read_judgement(reply)
    assert verdict == "undecided"
    assert "holds no verdict" in reason


def test_no_reply_raises():
    rng, pieces = random.Random(8), ['{"verdict":', '"reason":', *'{}[],"', '"accept"', "null"]
    for _ in range(500):
        verdict, reason = read_judgement("".join(rng.choices(pieces, k=rng.randrange(9))))
        assert verdict in ("accept", "undecided")
        assert reason


@pytest.mark.parametrize(
    ("votes", "verdict", "reason"),
    [
        (["accept", "reject", "reject"], "reject", "reason 1"),
        (["accept", "reject"], "undecided", "the repeats disagree"),
        (["reject", None, None], "undecided", "not judged yet"),
    ],
)
def test_repeats_need_a_majority(votes, verdict, reason):
    answers = [Answer(verdict=vote, reason=f"reason {n}") for n, vote in enumerate(votes)]
    step = StepVerdict(index=0, step=1, action="click", answers=answers)
    assert (step.verdict, step.reason) == (verdict, reason)


@pytest.fixture
def stored(fixtures, tmp_path):
    return shutil.copy(fixtures / "formats/verdicts-1.json", tmp_path / "verdicts.json")


def test_version_1_is_read(stored):
    verdicts = read_verdicts(stored.parent)
    assert (verdicts.first_suspect.step, [step.step for step in verdicts.loops]) == (4, [6])
    assert verdicts.first_suspect.control.center == (280, 220)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"steps": [{}]}, "is damaged"),
        ({"steps": [{"index": 0, "step": 1, "action": "", "lenses": ["../a.jpg"]}]}, "outside"),
    ],
)
def test_a_bad_file_is_refused(stored, change, message):
    stored.write_text(json.dumps(json.loads(stored.read_text()) | change))
    with pytest.raises(UsageError, match=message):
        read_verdicts(stored.parent)
