"""The tests that are timed."""

import time

SECONDS_A_STEP = 0.5


def test_step_agent(android_task, emulator, agent):
    assert emulator.run(agent, android_task).success


def test_t3a(android_task, emulator, android_world_env):
    from android_world.agents.t3a import T3A
    from replies import Replies

    agent = T3A(android_world_env, Replies(android_task.solution()))
    assert emulator.run(agent, android_task).success


def test_long_way(android_task, emulator):
    from replies import LONG_WAY

    from pytest_droidagent.agents.scripted import Scripted

    episode = emulator.run(Scripted(LONG_WAY), android_task)
    assert (episode.success, episode.turns) == (True, 120)


def test_sleep(android_task):
    time.sleep(SECONDS_A_STEP * android_task.spec.optimal_steps)
