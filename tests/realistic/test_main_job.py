"""The product's main job, on realistic phones behind the real adb server, with two workers."""

import pytest

from tests.realistic import t3a_model
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.android_world

TIME_SCALE = 0.1
TASKS = ["SystemBluetoothTurnOn", "SystemWifiTurnOn"]


def knows_the_way(call):
    return t3a_model.answer(call.text)


def forgets_the_bluetooth_switch(call):
    def moves_for(goal):
        moves = t3a_model.moves_for(goal)
        return moves[:-1] if "bluetooth" in goal else moves

    return t3a_model.answer(call.text, moves_for)


def test_t3a_saves_a_baseline_passes_the_gate_and_fails_it_when_spoiled(project, sdk, monkeypatch):
    sdk.avd(realistic=True, time_scale=TIME_SCALE, grpc=True)
    project.configure(
        droid_suite="android_world",
        droid_tasks=",".join(TASKS),
        droid_agent="t3a",
        droid_model="gpt-4o",
        droid_device="avd:Pixel",
        droid_settle=TIME_SCALE,
    )

    def run(option):
        """Return pytest's result, and the outcomes of each task's episodes."""
        result = project.run("-n2", sdk.option, option)
        outcomes = {task: [] for task in TASKS}
        for line in project.metrics():
            assert line["device"]["observation"] == "forwarder"
            outcomes[line["task"]].append(line["outcome"])
        return result, outcomes

    with ModelServer(knows_the_way) as model:
        model.use(monkeypatch)
        result, outcomes = run("--droid-save-baseline=baseline.json")
        assert result.ret == 0
        assert outcomes == {task: ["success"] * 5 for task in TASKS}
        assert len({line["device"]["serial"] for line in project.metrics()}) == 2

        result, outcomes = run("--droid-baseline=baseline.json")
        assert result.ret == 0
        assert outcomes == {task: ["success"] for task in TASKS}
        result.stdout.fnmatch_lines(["*PASS*"])

        model.answer = forgets_the_bluetooth_switch
        result, outcomes = run("--droid-baseline=baseline.json")
        assert result.ret == 1
        assert outcomes["SystemWifiTurnOn"] == ["success"]
        assert set(outcomes["SystemBluetoothTurnOn"]) == {"failure"}
        result.stdout.fnmatch_lines(["*REGRESSION*SystemBluetoothTurnOn*"])
    sdk.assert_nothing_left()
