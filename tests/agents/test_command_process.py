"""The process of a command: how it starts, and that it never outlives its episode."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pytest_droidagent.agents.blackbox.process import process_group

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs sh and process groups")

WIFI = "--droid-tasks=SystemWifiTurnOn"
STUBBORN_CHILD = "(trap '' TERM; exec sleep 300) &"


def has_ended(pid):
    """A zombie may wait for a container's first process, which need not reap it."""
    stat = Path(f"/proc/{pid}/stat")
    try:
        os.kill(pid, 0)
        return stat.exists() and ") Z" in stat.read_text()
    except (ProcessLookupError, FileNotFoundError):
        return True


def gone(pid):
    deadline = time.monotonic() + 30
    while not has_ended(pid) and time.monotonic() < deadline:
        time.sleep(0.01)
    return has_ended(pid)


@pytest.mark.parametrize(("last", "ending"), [("wait", "time"), ("exit 0", "done")])
def test_nothing_of_a_commands_process_group_is_left(project, last, ending):
    project.write("agent.sh", f"{STUBBORN_CHILD}\necho $!\n{last}")
    for limit in [1, 10] if ending == "time" else [60]:  # a busy machine may need longer to start
        project.run(WIFI, "--droid-agent=cmd:sh agent.sh", f"--droid-timeout={limit}")
        pid = "".join(log.read_text() for log in project.last_run.glob("*/*/agent.log"))
        if pid:
            break
    (result,) = project.metrics()
    assert (result["ending"], result["outcome"]) == (ending, "failure")
    assert gone(int(pid))


@pytest.mark.parametrize("workers", [[], ["-n1", "--max-worker-restart=0"]], ids=["plain", "xdist"])
def test_a_command_and_its_children_end_when_pytest_is_killed(project, workers):
    project.write(
        "agent.sh",
        f"""
        trap 'touch asked-to-end' TERM
        {STUBBORN_CHILD}
        echo $$ $! >> pids
        kill -9 $PPID
        while :; do sleep 1; done
        """,
    )
    result = project.run(WIFI, "--droid-agent=cmd:sh agent.sh", *workers, subprocess=True)
    pids = [int(pid) for pid in (project.path / "pids").read_text().split()]
    try:
        assert result.ret != 0
        assert all(map(gone, pids))
        assert (project.path / "asked-to-end").exists()
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):
                if not has_ended(pid):
                    os.kill(pid, signal.SIGKILL)


def run(folder, *arguments):
    log = folder / "log"
    with log.open("wb") as output, process_group(list(arguments), folder, output) as process:
        status = process.wait(60)
    return status, log.read_text()


def test_a_program_starts_with_no_input_and_no_child(tmp_path):
    script = "import os, sys; print(repr(sys.stdin.read())); os.wait()"
    _, printed = run(tmp_path, sys.executable, "-c", script)
    assert printed.startswith("''\n")
    assert "ChildProcessError" in printed


def test_a_program_starts_with_the_usual_signals(tmp_path):
    for number in (signal.SIGPIPE, signal.SIGTERM):
        assert run(tmp_path, "sh", "-c", f"kill -{number:d} $$") == (-number, "")


def test_a_program_that_cannot_be_run_says_why(tmp_path):
    (tmp_path / "agent").write_text("#!/no/such/interpreter\n")
    (tmp_path / "agent").chmod(0o755)
    assert run(tmp_path, "./agent") == (127, "cannot run ./agent: No such file or directory\n")
