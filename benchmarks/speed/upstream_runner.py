"""Runs android_world's own runner and T3A on their default path, set as its ``run.py`` sets them.

Two things differ: it uses the benchmark's adb server, and does not download the forwarder, which
the stand-in emulator has.
"""

import sys
import time
from functools import partial
from unittest.mock import patch

import scripts
import stopwatch
from android_env.components import config_classes
from android_env.wrappers.a11y_grpc_wrapper import A11yGrpcWrapper
from android_world import checkpointer, registry, suite_utils
from android_world.agents.t3a import T3A
from android_world.env import env_launcher


def connect(serial, adb_path, adb_port, grpc_port):
    own_server = partial(config_classes.AdbControllerConfig, adb_server_port=int(adb_port))
    with (
        patch.object(config_classes, "AdbControllerConfig", own_server),
        patch.object(A11yGrpcWrapper, "_install_a11y_forwarding_apk"),
    ):
        console_port = int(serial.removeprefix("emulator-"))
        return env_launcher.load_and_setup_env(
            console_port, adb_path=adb_path, grpc_port=int(grpc_port)
        )


def create_suite(names):
    tasks = registry.TaskRegistry().get_registry("android_world")
    return suite_utils.create_suite({name: tasks[name] for name in names}, seed=30)


def main(mode, *emulator):
    if mode == "long":
        suite = create_suite(["SystemWifiTurnOn"])
        suite["SystemWifiTurnOn"][0].complexity = 12  # a budget of 120 steps
        model = scripts.TimedModel(scripts.long_way)
    else:
        suite = create_suite(scripts.TASKS)
        model = scripts.TimedModel()
    start = time.monotonic()
    env = connect(*emulator)
    agent = T3A(env, model)
    agent.transition_pause = None
    episodes = suite_utils.run(suite, agent, checkpointer.IncrementalCheckpointer("run"))
    env.close()
    seconds = time.monotonic() - start
    failed = [episode["task_template"] for episode in episodes if episode["is_successful"] != 1]
    if failed:
        sys.exit(f"these failed: {failed}")
    stopwatch.save(seconds=seconds)


main(*sys.argv[1:])
