"""Plays agents on recordings, with no pytest run around them."""

from contextlib import closing

import pytest

from pytest_droidagent.agents import stepping
from pytest_droidagent.agents.blackbox import play as black_box
from pytest_droidagent.agents.live import LiveEpisode
from pytest_droidagent.agents.scripted import Scripted
from pytest_droidagent.core.score import Scoring
from pytest_droidagent.devices.link import Link, Server
from pytest_droidagent.runner.attempt import Case
from pytest_droidagent.runner.episode import blaming_the_agent, new_episode
from pytest_droidagent.runner.recorded import tasks
from pytest_droidagent.runner.recorded.device import RecordedPhoneServer
from pytest_droidagent.storage.recording import open_recording


@pytest.fixture(scope="session")
def play():
    """``play(path, agent)`` gives the episode. A list of actions stands for a step agent."""

    def play_on(path, agent):
        recording = open_recording(path)
        spec = tasks.specs(recording)[0]
        device = server.device_for(Case(spec, 0), recording, timeout=20)
        task = spec.instance(device, seed=0, trial=0)
        task.setup()
        live = LiveEpisode(new_episode(task), task, keep=lambda screen: screen)
        if isinstance(agent, list):
            agent = Scripted(agent)
        is_black_box = black_box.is_black_box(agent)
        with blaming_the_agent(live), device.follower.following(live, black_box=is_black_box):
            if is_black_box:
                black_box.play(agent, live, adb="adb", watch="auto", folder=path, log=print)
            else:
                stepping.play(agent.step, live)
        live.finish()
        device.follower.conclude(live.episode, Scoring())
        return live.episode

    with closing(RecordedPhoneServer()) as server:
        yield play_on


@pytest.fixture(scope="session")
def adb_agent():
    """Makes a black box that runs these commands. It keeps what they printed in ``printed``."""

    def make(*commands, answer=None):
        def agent(goal, serial, adb_port):
            link = Link(Server("127.0.0.1", adb_port), serial)
            for command in commands:
                agent.printed.append(link.run(command).stdout)
            return answer

        agent.printed = []
        return agent

    return make
