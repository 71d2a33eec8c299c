def test_agent(android_task, emulator, agent, essential_states):
    episode = emulator.run(agent, android_task)
    assert episode.success
    assert episode.score >= 70
    assert episode == essential_states
