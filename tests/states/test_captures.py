"""States that are learned from one real run, against others."""

import shutil

import pytest


def options(**params):
    return [f"--param={name}={value}" for name, value in params.items()]


@pytest.fixture
def run(captures):
    return lambda name: next(captures.glob(f"*/*{name}"))


@pytest.mark.parametrize(
    "dated",
    [lambda day: {"date": f"2023-10-{day}"}, lambda day: {"year": 2023, "month": 10, "day": day}],
)
@pytest.mark.parametrize(
    "runs", [{"f9e9cbb9": 24, "ff0aa20c": 19}, {"ff0aa20c": 19, "f9e9cbb9": 24}]
)
def test_deleting_a_days_events(droidagent, run, tmp_path, dated, runs):
    (known, day), (other, other_day) = runs.items()
    states = tmp_path / "s.yaml"
    assert droidagent("states", "learn", run(known), "-o", states, *options(**dated(day)))[0] == 0
    own = options(**dated(other_day))
    assert droidagent("states", "check", states, run(other), *own)[0] == 0
    assert droidagent("states", "check", states, run(other), *options(**dated(day)))[0] == 1
    cut = shutil.copytree(run(other), tmp_path / "cut", ignore=shutil.ignore_patterns("0007.*"))
    assert droidagent("states", "check", states, cut, *own)[0] == 1
    (cut / "trajectory.json").write_text("[]")
    (cut / "macro.json").unlink()
    assert droidagent("states", "check", states, cut, *own)[0] == 1


def test_an_event_is_rejected_for_what_was_left_undone(droidagent, run, tmp_path):
    def event(title, verb, day, hour, minutes, repeat):
        description = f"We will {verb} client feedback."
        times = {"year": 2023, "month": 10, "day": day, "hour": hour, "duration_mins": minutes}
        return options(title=title, description=description, repeat=repeat, **times)

    states, good = (
        tmp_path / "s.yaml",
        event("Meeting with the Team", "celebrate", 22, 20, 60, "weekly"),
    )
    droidagent("states", "learn", run("03c47982"), "-o", states, *good)
    own = event("Call with HR", "explore", 23, 15, 15, "daily")
    code, said = droidagent("states", "check", states, run("7ca56359"), *own)
    assert code == 1
    assert 'expected  present: {id: event_end_time, text: "15:15"}' in said
    assert 'found     {id: event_end_time, text: "15:00"}' in said
    assert "event_title" not in said


def test_wifi(droidagent, run, captures, tmp_path):
    good, states = run("23-54-19"), tmp_path / "s.yaml"
    droidagent("states", "learn", good, "-o", states)
    codes = {p: droidagent("states", "check", states, p)[0] for p in captures.glob("*/wifi__*")}
    assert codes.pop(good) == 0
    assert list(codes.values()) == [1, 1, 1]


def test_every_run_matches_what_is_learned_from_it(droidagent, captures, tmp_path):
    traces = [path.parent for path in captures.glob("*/*/steps.json")]
    assert len(traces) == 16
    for trace in traces:
        states = tmp_path / f"{trace.name}.yaml"
        assert droidagent("states", "learn", trace, "-o", states)[0] == 0
        assert droidagent("states", "check", states, trace)[0] == 0
