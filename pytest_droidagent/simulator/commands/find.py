"""``find``, with its expressions."""

import fnmatch
import posixpath
from collections.abc import Callable
from itertools import takewhile

from ..files import Node
from .call import Call, Command, Failure

Test = Callable[[str, Node], bool]


class _Search:
    """Reads the expression into one test, whose actions take place as it is applied."""

    def __init__(self, call: Call, words: list[str]) -> None:
        self.call = call
        self.words = words
        self.depths = {"-mindepth": 0, "-maxdepth": 1000}
        #: Whether the expression has an action. Without one, the matches are printed.
        self.acts = False
        self.deletes = False
        self.pruned = False
        self.test = self._alternatives()
        if self.words:
            raise Failure(f"find: bad arg '{self.words[0]}'")

    def _take(self, *wanted: str) -> bool:
        """Take the next word if it is one of these, and tell whether it was."""
        if not self.words or self.words[0] not in wanted:
            return False
        del self.words[0]
        return True

    def _alternatives(self) -> Test:
        branches: list[list[Test]] = [[]]
        while self.words and self.words[0] != ")":
            if self._take("-o", "-or"):
                branches.append([])
            elif not self._take("-a", "-and"):
                branches[-1].append(self._term())

        def any_branch_holds(path: str, node: Node) -> bool:
            return any(all(test(path, node) for test in branch) for branch in branches)

        return any_branch_holds

    def _term(self) -> Test:
        word = self.words.pop(0)
        match word:
            case "!" | "-not":
                negated = self._term()
                return lambda path, node: not negated(path, node)
            case "(":
                group = self._alternatives()
                self.words.remove(")")
                return group
            case "-mindepth" | "-maxdepth":
                self.depths[word] = int(self.words.pop(0))
                return lambda path, node: True
            case "-type":
                kind = self.words.pop(0)
                return lambda path, node: kind == ("d" if node.is_dir else "f")
            case "-name" | "-iname" | "-path":
                fold = str.lower if word == "-iname" else str
                part = str if word == "-path" else posixpath.basename
                pattern = fold(self.words.pop(0))
                return lambda path, node: fnmatch.fnmatchcase(fold(part(path)), pattern)
            case "-prune":
                return self._prune
            case "-print" | "-delete" | "-exec":
                return self._action(word)
        raise Failure(f"find: bad arg '{word}'")

    def _prune(self, path: str, node: Node) -> bool:
        self.pruned = True
        return True

    def _action(self, word: str) -> Test:
        call = self.call
        self.acts = True
        if word == "-delete":
            self.deletes = True
        command = ["printf", "%s\n", "{}"]
        if word == "-exec":
            command = list(takewhile(lambda word: word not in (";", "+"), self.words))
            self.words = self.words[len(command) + 1 :]

        def act(path: str, node: Node) -> bool:
            if word == "-delete":
                return call.run(["rmdir" if node.is_dir else "rm", path])
            return call.run([path if part == "{}" else part for part in command])

        return act

    def visit(self, path: str, depth: int = 0) -> None:
        node = self.call.phone.files.node(self.call.path(path))
        self.pruned = False

        def apply() -> None:
            if depth >= self.depths["-mindepth"] and self.test(path, node) and not self.acts:
                self.call.print(f"{path}\n")

        if not self.deletes:  # to delete a folder, one has to empty it first
            apply()
        if not self.pruned and depth < self.depths["-maxdepth"]:
            for name in sorted(node.children):
                self.visit(posixpath.join(path, name), depth + 1)
        if self.deletes:
            apply()


def find(call: Call) -> None:
    starts = list(takewhile(lambda arg: arg[:1] not in "-!(", call.args))
    search = _Search(call, call.args[len(starts) :])
    for start in starts or ["."]:
        with call.reporting():
            search.visit(start)


COMMANDS: dict[str, Command] = {"find": find}
