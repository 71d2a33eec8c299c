"""Whether ``--droid-since`` ever calls a task untouched that a mutated agent plays differently.

Each mutant is ``route_agent.py`` with one seeded edit of a number, a text, an operator or a
condition. It is sifted by ``--droid-since``, and then plays its untouched tasks on the simulated
phone. A live episode is the same as the baseline's if its prompts, actions, ending and reward are.

    python benchmarks/since/mutants.py [--mutants 200] [--workers N]
"""

from __future__ import annotations

import argparse
import ast
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

HERE = Path(__file__).parent
ORIGINAL = (HERE / "route_agent.py").read_text()
#: Each mutant is a variant of one test, so that all are judged in one run.
TEST = """
import runpy
import pytest

@pytest.fixture
def agent(request):
    return runpy.run_path(f"mutants/{{request.param}}.py")["Agent"]()

@pytest.mark.parametrize("agent", {names}, indirect=True)
def test_agent(android_task, emulator, agent):
    assert emulator.run(agent, android_task).success
"""
INI = "[pytest]\ndroid_suite = route_tasks\ndroid_settle = 0\ndroid_trials = 1\ndroid_gate = strict"
_OPERATORS = (ast.Add, ast.Sub, ast.FloorDiv, ast.Mult)
_COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def _edit(node: ast.AST, rng: random.Random) -> None:
    """Change a node in place, if it is of a kind that can be."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        node.value = rng.choice([node.value + 1, node.value - 1, node.value * 2, node.value // 2])
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        text = node.value
        node.value = rng.choice([text + " ", text[:-1], text.swapcase(), text.replace("9", "8")])
    elif isinstance(node, ast.BinOp | ast.AugAssign):
        node.op = rng.choice(_OPERATORS)()
    elif isinstance(node, ast.Compare):
        node.ops = [rng.choice(_COMPARISONS)()]
    elif isinstance(node, ast.BoolOp):
        node.op = ast.Or()
    elif isinstance(node, ast.If):
        node.test = ast.Constant(rng.choice([True, False]))


def mutants(count: int) -> list[str]:
    """Return the sources of so many different mutants."""
    rng = random.Random(18)
    unchanged = ast.unparse(ast.parse(ORIGINAL))
    found: list[str] = []
    while len(found) < count:
        tree = ast.parse(ORIGINAL)
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        nodes = [node for function in functions for node in ast.walk(function)]
        # The address is left alone, so that no mutant calls anything but the proxy.
        addresses = [node for node in nodes if "OPENAI_" in ast.unparse(node).partition("\n")[0]]
        spared = {id(part) for node in addresses for part in ast.walk(node)}
        _edit(rng.choice([node for node in nodes if id(node) not in spared]), rng)
        source = ast.unparse(tree)
        if source != unchanged and source not in found:
            found.append(source)
    return found


def _results(run: Path) -> list[dict]:
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def _as_played(run: Path, result: dict) -> object:
    """Return all that an agent asked and did in an episode, and how that ended."""
    folder = run / result["trace"]
    episode = json.loads((folder / "episode.json").read_text())
    log = folder / "calls.jsonl"
    lines = log.read_text().splitlines() if log.exists() else []
    calls = [(call["to"], call["prompt"]) for call in map(json.loads, lines)]
    steps = [(step["action"], step["error"]) for step in episode["steps"]]
    return calls, steps, episode["ending"], episode["answer"], episode["reward"]


def _copy_for_each_variant(run: Path, names: Sequence[str]) -> None:
    """Make the run of the first variant that of all, which were the same agent then."""
    lines = []
    for name in names:
        for result in _results(run):
            result["variant"] = result["variant"].replace(names[0], name)
            lines.append(json.dumps(result) + "\n")
    (run / "metrics.jsonl").write_text("".join(lines))


def measure(folder: Path, count: int, pytest: Callable[..., object]) -> Counter[str]:
    """Count the pairs of a mutant and a task that are touched, and check the others live.

    ``pytest`` runs pytest in ``folder``, with ``route_model`` as the model service.
    """
    from pytest_droidagent.cli import main as droidagent

    names = [f"m{number:03}" for number in range(count)]
    shutil.copy(HERE / "route_tasks.py", folder)
    (folder / "pytest.ini").write_text(INI)
    (folder / "test_agent.py").write_text(TEST.format(names=names))
    (folder / "mutants").mkdir()
    (folder / "mutants/m000.py").write_text(ORIGINAL)
    pytest("-k", names[0], "--droid-out=main")
    _copy_for_each_variant(folder / "main", names)
    droidagent(["compare", f"--save-baseline={folder / 'baseline.json'}", str(folder / "main")])

    for name, source in zip(names, mutants(count), strict=True):
        (folder / f"mutants/{name}.py").write_text(source)
    # The cap ends the run at its first live call, since touched tasks have nothing to show here.
    cap = ("--droid-max-cost=1e-9", "--droid-price=router=1/1")
    pytest("--droid-baseline=baseline.json", "--droid-since=main", "--droid-out=touched", *cap)
    return check_live(folder, pytest)


def check_live(folder: Path, pytest: Callable[..., object]) -> Counter[str]:
    """Play what the run ``touched`` found untouched, and count how it compares with ``main``."""
    since = json.loads((folder / "touched/run.json").read_text())["since"]
    items = [task["variant"].replace("[", f"[{task['task']}-0-") for task in since["untouched"]]
    pytest(*items, "--droid-out=untouched")

    originals = {result["task"]: result for result in _results(folder / "main")}
    before = {task: _as_played(folder / "main", result) for task, result in originals.items()}
    counts = Counter(touched=len(since["touched"]), untouched=len(items))
    for result in _results(folder / "untouched"):
        if _as_played(folder / "untouched", result) == before[result["task"]]:
            counts["untouched, and the same when played live"] += 1
    counts["untouched by mistake"] = len(items) - counts["untouched, and the same when played live"]
    return counts


def main() -> None:
    sys.path.append(str(HERE.parents[1]))
    from route_model import reply_to

    from tests.support.model_server import KEY, ModelServer

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mutants", type=int, default=200)
    parser.add_argument("--workers", default="0")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(lambda call: reply_to(call.body)) as server,
    ):

        def pytest(*more: str) -> None:
            command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-n", arguments.workers]
            service = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY}
            subprocess.run(
                [*command, *more], cwd=folder, env=os.environ | service, stdout=subprocess.DEVNULL
            )

        counts = measure(Path(folder), arguments.mutants, pytest)
    print(f"Pairs of a task and one of {arguments.mutants} mutants:")
    for what, count in counts.items():
        print(f"  {what}: {count}")
    sys.exit(1 if counts["untouched by mistake"] else 0)


if __name__ == "__main__":
    main()
