"""Plays an episode on the screens of a recording.

``moves``
    Breaks a step into the moves by which it is compared, whatever kind of agent took it.
``walk``
    Finds where in the recorded episodes an agent's steps lead.
``following``
    Shows those screens during an episode, ends it if it parts, and gives its reward.
``device`` and ``tasks``
    What the fixtures give in place of a device and of a task that is set up.
"""
