"""The order of android_world's contract, with stand-ins, so that it is tested in CI too."""

import random
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.androidworld import agent as bridge
from pytest_droidagent.androidworld import suite
from pytest_droidagent.core.errors import TaskError
from pytest_droidagent.core.score import Scoring
from pytest_droidagent.runner.episode import new_episode, run_episode
from pytest_droidagent.tasks.instance import TaskSpec, instance_seed


@pytest.fixture
def play(device, monkeypatch):
    """Plays a task and an agent that note each call; ``fails`` is the call that raises."""
    env = SimpleNamespace(
        watched=nullcontext,
        recording=nullcontext,
        adb=SimpleNamespace(inputs=0),
        interaction_cache="",
    )
    for module in (suite, bridge):
        monkeypatch.setattr(module, "environment", lambda device: env)

    def play(calls, done_at=2, fails=None):
        def note(name, result=None):
            calls.append(name)
            if name == fails:
                raise ValueError(name)
            return result

        class Upstream:
            complexity, start_on_home_screen = 5, True
            set_device_time = staticmethod(lambda env: note("time"))
            generate_random_params = staticmethod(lambda: note("params", {"n": random.random()}))
            goal = property(lambda self: note("goal", "Do it."))

            def __init__(self, params):
                self.params, self.complexity = params, 0.3

            def initialize_task(self, env):
                random.seed(self.params["seed"])
                note("init")

            def is_successful(self, env):
                return note("check", True)

            def tear_down(self, env):
                note("teardown")

        class Agent:
            transition_pause = 1.0

            def reset(self, go_home_on_reset, /):
                note(f"reset {go_home_on_reset} {self.transition_pause}")

            def set_max_steps(self, steps):
                note(f"budget {steps}")

            def step(self, goal):
                note("step")
                return SimpleNamespace(done=calls.count("step") == done_at, data={})

        task = TaskSpec("Some", "family", Upstream, suite.UpstreamInstance, 50).instance(
            device, 30, 0
        )
        with task.active():
            live = LiveEpisode(new_episode(task), task, keep=lambda screen: screen)
            run_episode(live, lambda: bridge.play(Agent(), live), Scoring())
        return live.episode

    return play


def test_instance_seeds_are_upstreams():
    assert instance_seed(30, "SystemWifiTurnOn", 0) == 3688789235
    assert instance_seed(30, "ExpenseAddSingle", 0) == 2452300024


def test_the_order_of_an_episode(play):
    before = random.getstate()
    episode = play(calls := [])
    assert calls == [
        *("time", "params", "init", "goal", "reset True None", "budget 3"),
        *("step", "step", "check", "teardown"),
    ]
    seed = instance_seed(30, "Some", 0)
    assert episode.params == {"n": random.Random(seed).random(), "seed": seed}
    assert (episode.reward, episode.turns) == (1, 2)
    assert random.getstate() == before


@pytest.mark.parametrize(("done_at", "reward"), [(3, 1), (4, 0)])
def test_the_reward_counts_only_if_the_agent_is_done_within_the_budget(play, done_at, reward):
    episode = play(calls := [], done_at)
    assert (calls.count("step"), calls.count("check"), episode.reward) == (3, 1, reward)


@pytest.mark.parametrize("fails", ["init", "goal", "check", "teardown"])
def test_the_tear_down_always_runs(play, fails):
    calls, before = [], random.getstate()
    with pytest.raises(TaskError, match=f"ValueError: {fails}"):
        play(calls, fails=fails)
    assert (calls[-1], calls.count("teardown")) == ("teardown", 1)
    assert random.getstate() == before
