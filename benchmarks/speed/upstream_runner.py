"""android_world's own runner and T3A, set as its ``run.py`` sets them, over plain adb.

Its adb calls go straight to the socket. That spares it the process that it starts for each one,
and so flatters it.
"""

import io
import sys
import time
from pathlib import Path

import dm_env
import numpy as np
import replies
import stopwatch
from android_env import env_interface
from android_env.components import adb_call_parser, errors
from android_world import checkpointer, registry, suite_utils
from android_world.agents import t3a
from android_world.env import android_world_controller, interface
from PIL import Image

from pytest_droidagent.androidworld.solutions import SOLUTIONS
from pytest_droidagent.devices.link import Link, Server


class PlainAdb(env_interface.AndroidEnvInterface):
    def __init__(self, link):
        self.link, self.parser = link, adb_call_parser.AdbCallParser(self)

    def execute_command(self, args, timeout=None):
        if args == ["root"]:
            return self.link.service("root:").encode()
        reply = self.link.run(" ".join(args[1:]))
        if reply.status:
            raise errors.AdbControllerError(reply.text)
        return reply.stdout

    def execute_adb_call(self, call):
        return self.parser.parse(call)

    def step(self, action=None):
        image = Image.open(io.BytesIO(self.link.run("screencap -p").stdout))
        return dm_env.transition(0.0, {"pixels": np.array(image.convert("RGB"))})

    def close(self):
        return {}

    reset, action_spec, observation_spec = step, close, close


class Agent(t3a.T3A):
    """T3A, whose model turns to the next task's actions at each reset."""

    def reset(self, go_home_on_reset=False):
        self.llm = replies.Replies(scripts.pop(0))
        super().reset(go_home_on_reset)


address, mode = sys.argv[1:]
tasks = registry.TaskRegistry().get_registry("android_world")
names = ["SystemWifiTurnOn"] if mode == "long" else replies.TASKS
suite = suite_utils.create_suite({name: tasks[name] for name in names}, seed=30)
scripts = [SOLUTIONS[name](instances[0].params) for name, instances in suite.items()]
if mode == "long":
    scripts, suite["SystemWifiTurnOn"][0].complexity = [replies.LONG_WAY], 12

method = android_world_controller.A11yMethod.UIAUTOMATOR
adb = PlainAdb(Link(Server.parse(address), "sim-0"))
env = interface.AsyncAndroidEnv(android_world_controller.AndroidWorldController(adb, method))
agent = Agent(env, None)
agent.transition_pause = None
start = time.monotonic()
episodes = suite_utils.run(suite, agent, checkpointer.IncrementalCheckpointer(str(Path("run"))))
seconds = time.monotonic() - start
if not all(episode["is_successful"] == 1 for episode in episodes):
    sys.exit("an episode failed")
stopwatch.save(seconds=seconds, steps=sum(episode["episode_length"] for episode in episodes))
