"""Starts the agent of PyPI's ``mobile-use``, which is a library with no command of its own.

Run it with the Python of that package's environment. docs/black-box-agents.md has the command.
"""

import os
import sys

from mobile_use import Agent, Environment, VLMWrapper

phone = Environment(os.environ["DROID_SERIAL"], port=int(os.environ["DROID_ADB_PORT"]))
model = VLMWrapper(os.environ["DROID_MODEL"], "unused", os.environ["DROID_MODEL_URL"])
max_steps = int(os.environ["DROID_MAX_STEPS"])
agent = Agent.from_params({"type": "Qwen", "env": phone, "vlm": model, "max_steps": max_steps})
for step in agent.iter_run(sys.argv[1]):
    print(step and step.action)
print(agent.episode_data.message)
