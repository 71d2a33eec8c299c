"""Scheduling, shards and remote workers."""

import json
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack

from pytest_droidagent.runner.sharding import split
from tests.support.quick import use_quick_tasks

SOCKET_SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver

socketserver.execmodel = get_execmodel("main_thread_only")
listening = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print(listening.getsockname()[1], flush=True)
socketserver.startserver(listening)
"""


def test_the_longest_start_first_by_budget_and_then_by_their_past(project):
    use_quick_tasks(project, 5, 30, 10)
    project.run("-n1").assert_outcomes(passed=3)
    assert [line["task"] for line in project.metrics()] == ["T1", "T2", "T0"]

    cache = project.path / ".pytest_cache/v/droidagent/durations"
    shortest, longest, _ = sorted(json.loads(cache.read_bytes()))
    cache.write_text(json.dumps({shortest: 50, longest: 6}))  # so T2 is put at 51 s
    project.run("-n1").assert_outcomes(passed=3)
    assert [line["task"] for line in project.metrics()] == ["T2", "T0", "T1"]


def test_other_projects_keep_xdists_scheduler(project):
    project.write("test_agent.py", "def test_plain(): pass")
    project.run("-n1", "-v").stdout.fnmatch_lines(["scheduling tests via LoadScheduling"])


def test_shards_split_by_task(project):
    use_quick_tasks(project, 30, 20, 10, 5)

    def selected(shard):
        result = project.run("--collect-only", "-q", "--droid-trials=2", f"--droid-shard={shard}")
        return [line[-5:-1] for line in result.outlines if "::" in line]

    assert selected("1/2") == ["T0-0", "T0-1", "T3-0", "T3-1"]
    assert selected(" 2 / 2") == ["T1-0", "T1-1", "T2-0", "T2-1"]
    project.run("--droid-shard=2/4").assert_outcomes(passed=1, deselected=3)
    assert json.loads((project.last_run / "run.json").read_bytes())["shard"] == [2, 4]


def test_a_split_is_even_and_ignores_order():
    rng = random.Random(3)
    for _ in range(100):
        budgets = {f"T{n}": rng.randint(1, 120) for n in range(rng.randint(1, 40))}
        count = rng.randint(1, 12)
        shards = split(budgets, count)
        assert shards == split(dict(rng.sample([*budgets.items()], len(budgets))), count)
        loads = [
            sum(b for name, b in budgets.items() if shards[name] == k + 1) for k in range(count)
        ]
        assert sum(loads) == sum(budgets.values())
        assert max(loads) - min(loads) <= max(budgets.values())


def content(project, name):
    """A run folder, without what depends on the clock or on which worker ran what."""
    folder = project.path / name
    stable = ("task", "trial", "goal", "outcome", "reward", "score", "steps", "trace", "nodeid")
    lines = sorted([line[key] for key in stable] for line in project.metrics(name))
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    screens = {name: path.read_bytes() for name, path in files.items() if "screens" in name.parts}
    totals = json.loads((folder / "run.json").read_bytes())["totals"] | {"seconds": None}
    return lines, set(files), screens, totals


def test_remote_workers_give_the_same_run_folder(project, tmp_path):
    use_quick_tasks(project, 5, 5, 5, more="class Lost(_Quick):\n    check = lambda *_: False")
    project.write(
        "test_agent.py",
        """
        def test_agent(android_task, emulator, agent):
            episode = emulator.run(agent, android_task)
            (episode.trace / "more").mkdir()
            (episode.trace / "more/note.txt").write_text("the test's own")
            assert episode.success
        """,
    )
    homes = [shutil.copytree(project.path, tmp_path / name) for name in ("one", "two")]
    with ExitStack() as held:
        workers = []
        for home in homes:
            command = [sys.executable, "-c", SOCKET_SERVER]
            server = held.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            held.callback(server.kill)
            port = int(server.stdout.readline())
            workers.append(f"--tx=socket=127.0.0.1:{port}//chdir={home}")
        result = project.run("-d", *workers, "--droid-out=remote")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines([f"trace: *{project.path}/remote/episodes/Lost-0-*"])
    assert not any(list(home.rglob("episode.json")) for home in homes)
    project.run("--droid-out=local").assert_outcomes(passed=3, failed=1)
    assert content(project, "remote") == content(project, "local")
    remote, local = (
        sorted(page.name for page in (project.path / run).glob("report/*.html"))
        for run in ("remote", "local")
    )
    assert (remote, len(remote)) == (local, 4)
    assert "1 of 4 episodes failed" in (project.path / "remote/report.html").read_text("utf-8")
