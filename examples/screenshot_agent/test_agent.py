def test_agent(android_task, emulator, agent):
    episode = emulator.run(agent, android_task)
    assert episode.success
