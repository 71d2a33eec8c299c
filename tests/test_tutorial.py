"""Follows docs/tutorial.md from top to bottom. Its commands must print what it shows."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
#: What the reader is asked to do: save a file, edit one, or type a command.
INSTRUCTION = re.compile(
    r"```python\n(?P<source># (?P<name>\S+)\n(?s:.*?))```"
    r"|In `(?P<edited>\S+)`, change `(?P<old>.*?)` to\s`(?P<new>.*?)`"
    r"|^\$ (?P<command>.*)\n(?P<shown>[^$`]*)",
    re.MULTILINE,
)


class Reader:
    """Does as the tutorial says. Only the paths and ports are this machine's."""

    def __init__(self, project, droidagent, monkeypatch, held):
        self.project = project
        self.droidagent = droidagent
        self.monkeypatch = monkeypatch
        self.held = held
        self.model_url = None
        self.exit_codes = []

    def type(self, command, shown):
        program, *arguments = shlex.split(command)
        if program == "python":
            self.start_model(arguments[0].replace("/path/to/pytest-droidagent", str(ROOT)))
        elif program == "export":
            for assignment in arguments:
                name, _, value = assignment.partition("=")
                self.monkeypatch.setenv(name, self.model_url if "URL" in name else value)
        elif program == "droidagent":
            assert self.droidagent(*arguments)[1].startswith(shown)
        else:
            result = self.project.run(*arguments)
            result.stdout.fnmatch_lines(re.sub(r" +[\d.]+s\n", " *s\n", shown).splitlines())
            self.exit_codes.append(result.ret)

    def start_model(self, script):
        server = subprocess.Popen([sys.executable, script, "0"], stdout=subprocess.PIPE, text=True)
        self.held.enter_context(server)
        self.held.callback(server.terminate)
        self.model_url = server.stdout.readline().split()[-1]


def test_the_tutorial(project, droidagent, monkeypatch, sdk):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # the agent is edited between two runs
    (sdk.folder / "AndroidWorldAvd.json").write_text("{}")
    for name in ("pytest.ini", "test_agent.py"):
        Path(name).unlink()

    with ExitStack() as held:
        reader = Reader(project, droidagent, monkeypatch, held)
        for step in INSTRUCTION.finditer(PAGE):
            if step["source"]:
                project.write(step["name"], step["source"])
            elif step["edited"]:
                text = Path(step["edited"]).read_text()
                assert step["old"] in text
                project.write(step["edited"], text.replace(step["old"], step["new"]))
            else:
                reader.type(step["command"], step["shown"])

    assert reader.exit_codes == [0, 0, 0, 0, 0, 0, 0, 1]
    pages = "".join(page.read_text("utf-8") for page in project.last_run.rglob("*.html"))
    assert re.search(r'<p class="old">\d+\. Network &amp; internet', pages)
