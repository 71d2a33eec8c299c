"""The shell's language, and that it stays on the phone."""

import random
import shlex
import shutil
import subprocess
import sys

import pytest

#: Each means the same to any POSIX shell.
SCRIPTS = {
    "echo a   'b  c' \"d  e\" f\\ g": "a b  c d  e f g\n",
    "echo 'it'\"'\"'s' \"\\$x \\\"\" # remark": "it's $x \"\n",
    "x='a  b'; echo $x \"$x\" '$x' ${x}c": "a b a  b $x a bc\n",
    "export x=1; echo $x": "1\n",
    'echo "$(echo a; echo b)" `echo c`': "a\nb c\n",
    "false && echo a || echo b; true || echo c && echo d": "b\nd\n",
    "false; echo $?; ! false; echo $?": "1\n0\n",
    "printf 'b\\na\\nb\\n' | sort | grep -c b": "2\n",
    "if [ -d /nowhere ]\nthen echo a\nelif [ 1 -eq 1 ]; then echo b; else echo c; fi": "b\n",
    "for x in a 'b c'; do echo $x; done": "a\nb c\n",
    "x=1; (x=2; exit 3); echo $? $x; { x=4; }; echo $x": "3 1\n4\n",
    "x=$(echo a; exit 1); echo $x": "a\n",
    "cd /; (cd /data); pwd": "/\n",
    "printf '%s|%s' '' \"$unset\"": "|",
    "echo a >&2 2>/dev/null | wc -l": "0\n",
    "sh -c 'exit 7'; echo $?": "7\n",
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_language(sh, script):
    assert sh.run(script)[1] == SCRIPTS[script]


@pytest.mark.skipif(not shutil.which("sh"), reason="the host has no shell to compare with")
def test_a_real_shell_agrees():
    for script, expected in SCRIPTS.items():
        assert subprocess.run(["sh", "-c", script], capture_output=True).stdout == expected.encode()


def test_any_quoted_text_arrives_as_it_is(sh):
    rng, seen = random.Random(4), []
    sh.phone.commands["keep"] = lambda call: seen.append(call.args)
    pieces = [*" \t\n'\"\\$`;&|()<>*?[]{}#~!=%-/aé", "$(", "${x}", "%s", "&&", "\\\n", "fi"]
    quotings = (
        shlex.quote,
        lambda text: '"{}"'.format("".join(f"\\{c}" if c in '$`"\\' else c for c in text)),
        lambda text: "".join("'\n'" if c == "\n" else f"\\{c}" for c in text) or "''",
    )
    for _ in range(500):
        words = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(3)]
        sh(" ".join(["keep", *(rng.choice(quotings)(word) for word in words)]))
        assert seen.pop() == words


def test_any_nonsense_gets_a_status_and_no_exception(sh):
    rng = random.Random(5)
    sh.phone.rooted = True
    syntax = "' \" ( ) { } | && ; > >> < 2>&1 $( ` * ! if then fi for in do done"
    arguments = "- -r -p -n + 1 x cd /sdcard /sdcard/a -name -exec -type query get"
    words = [*sh.phone.commands, *syntax.split(), *arguments.split()]
    for _ in range(3000):
        assert 0 <= sh.run(" ".join(rng.choices(words, k=rng.randrange(1, 6))))[0] < 256


@pytest.mark.parametrize("script", ["echo 'a", "echo a |", "if true; then", "echo )", "(" * 5000])
def test_a_syntax_error_runs_nothing(sh, script):
    status, _, errors = sh.run(f"touch /sdcard/ran; {script}")
    assert (status, "syntax error" in errors) == (1, True)
    assert sh.run("ls /sdcard/ran")[0] == 1


def test_redirections_and_globs(sh):
    sh("cd /sdcard/Music; echo a > 'x y.txt'; echo b >> 'x y.txt'; touch z.txt .hidden")
    assert sh("cat < '/sdcard/Music/x y.txt'") == "a\nb\n"
    assert sh("cd /sdcard/Music; for f in *; do echo $f; done") == "x y.txt\nz.txt\n"
    assert sh("echo /sdcard/M*/z.??? /sdcard/none* '/sdcard/*'").split() == [
        *("/sdcard/Music/z.txt", "/sdcard/none*", "/sdcard/*")
    ]


@pytest.mark.parametrize("name", ["python3", "curl", "bash", sys.executable])
def test_an_unknown_command_exits_127(sh, name):
    assert sh.run(name) == (127, "", f"/system/bin/sh: {name}: inaccessible or not found\n")


def test_nothing_reaches_the_host(sh, tmp_path, monkeypatch):
    (mine := tmp_path / "mine.txt").write_text("the host's")
    monkeypatch.setenv("HOST_ONLY", "the host's")
    monkeypatch.chdir(tmp_path)
    sh.phone.rooted = True
    for script in (
        f"cat {mine} ../../..{mine} mine.txt; echo $HOST_ONLY",
        f"rm -rf {tmp_path}; mkdir -p {tmp_path}; echo a > {tmp_path}/new; touch relative",
        f"sqlite3 {tmp_path}/a.db 'CREATE TABLE t (x)'",
        f"sqlite3 /sdcard/a.db \"ATTACH '{tmp_path}/b.db' AS b; CREATE TABLE b.t (x)\"",
        f"sqlite3 /sdcard/a.db \"VACUUM INTO '{tmp_path}/c.db'\"",
    ):
        assert "the host's" not in sh.run(script)[1]
    assert list(tmp_path.iterdir()) == [mine]
