"""android_world's own agents on a recording."""

import pytest

from tests.androidworld.test_bridge import UPSTREAM_AGENTS

pytestmark = pytest.mark.android_world

STRAYING = """
from android_world.agents import t3a


class GoesBack:
    def predict(self, prompt):
        assert "summerize" not in prompt, "it was asked about a screen that was not recorded"
        return 'Reason: none.\\nAction: {"action_type": "navigate_back"}', None, "raw"


def test_agent(android_task, emulator, android_world_env):
    emulator.run(t3a.T3A(android_world_env, GoesBack()), android_task)
"""


def test_t3a_and_m3a_follow_their_run_and_part_from_it(project):
    project.write("conftest.py", UPSTREAM_AGENTS)
    task = ("--droid-suite=android_world", "--droid-tasks=ContactsAddContact")
    project.run(*task, "--droid-out=live").assert_outcomes(passed=2)
    project.run("--droid-device=recorded:live").assert_outcomes(passed=2)
    assert [(line["reward"], line["same"]) for line in project.metrics()] == [(1, True)] * 2

    project.write("test_agent.py", STRAYING)
    project.run("--droid-device=recorded:live").assert_outcomes(failed=1)
    (line,) = project.metrics()
    assert (line["outcome"], line["parted_at"], line["error"]) == ("unknown", 1, None)
