"""The tests that are timed. Each imports what it needs, so that the others do not pay for it."""

import time

SECONDS_A_STEP = 0.5


def test_step_agent(android_task, emulator, agent):
    assert emulator.run(agent, android_task).success


def test_t3a(android_task, emulator, android_world_env):
    from android_world.agents.t3a import T3A
    from scripts import TimedModel

    assert emulator.run(T3A(android_world_env, TimedModel()), android_task).success


def test_floor(android_task, emulator):
    import probes
    import stopwatch

    assert emulator.run(probes.TimedAgent(android_task), android_task).success
    stopwatch.record(look=probes.seconds_for_a_look(android_task.device))


def test_stale(android_task, emulator):
    from probes import SuspiciousAgent

    assert emulator.run(SuspiciousAgent(android_task), android_task).success


def test_long_way(android_task, emulator):
    from scripts import long_way

    from pytest_droidagent.agents.scripted import Scripted
    from pytest_droidagent.tasks.moves import tap

    moves = [tap(move["label"]) if "label" in move else move for move in long_way("wifi")]
    episode = emulator.run(Scripted(moves), android_task)
    assert (episode.success, episode.turns) == (True, 120)


def test_sleep(android_task):
    time.sleep(SECONDS_A_STEP * android_task.spec.optimal_steps)
