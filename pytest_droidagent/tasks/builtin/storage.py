"""The base of the tasks whose data is in shared storage."""

import hashlib
import posixpath
import re
import shlex
from collections.abc import Iterable

from ...devices.device import Device
from ..task import Task

ROOT = "/sdcard"
#: A path below the root, and its text; ``None`` for a folder.
Tree = dict[str, str | None]

#: Apps keep caches in Android/ and in hidden files, and Markor makes two notes of its own.
_FIND = (
    f"cd {ROOT}/ && find . -mindepth 1"
    r" \( -path ./Android -o -name '.*' -o -name todo.txt -o -name QuickNote.md \) -prune"
    " -o -type d -print -o -type f -exec md5sum {} +"
)


def survey(device: Device) -> Tree:
    """Everything in shared storage, with a digest in place of each file's text."""
    rows = re.findall(r"(?m)^(?:(\w{32})  )?\./([^\r\n]+)", device.shell(_FIND, check=True))
    return {path: digest or None for digest, path in rows}


def _digest(text: str | None) -> str | None:
    return text and hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _each(command: str, paths: Iterable[str]) -> str:
    """The command line that runs ``command`` on all these paths, or does nothing."""
    targets = sorted(f"{ROOT}/{path}" for path in paths)
    return f"{command} {shlex.join(targets)}" if targets else "true"


class StorageTask(Task):
    """Adds ``start`` to what the device has, and expects ``removed`` gone and ``added`` there.

    Nothing else in shared storage may change. The tear-down takes away all that is new.
    """

    package: str
    start: Tree
    removed: tuple[str, ...] = ()
    added: Tree
    #: What the device held before the set-up, and what it holds as the agent begins.
    _found: Tree | None = None
    _before: Tree

    def __init__(self) -> None:
        self.start = {}
        self.added = {}

    def setup(self, device: Device) -> None:
        files = {path: text for path, text in self.start.items() if text is not None}
        # An interrupted run may have left these. ``rmdir`` refuses a folder that holds anything.
        new_folders = {path for path, text in self.added.items() if text is None}
        remove_files = _each("rm -f", {*files, *self.added} - new_folders)
        self._run(device, remove_files, _each("mkdir -p", new_folders), _each("rmdir", new_folders))
        self._found = survey(device)
        folders = {path for path, text in self.start.items() if text is None}
        folders |= {posixpath.dirname(path) for path in files}
        writes = (
            f"printf %s {shlex.quote(text)} > {shlex.quote(f'{ROOT}/{path}')}"
            for path, text in files.items()
        )
        dated = _each("touch -d 2023-10-12T09:30:00", self.start)
        self._run(device, _each("mkdir -p", folders), *writes, dated)
        self._before = survey(device)

    def _run(self, device: Device, *commands: str) -> None:
        """Stop the app, which may hold the files open, and run the commands."""
        device.shell(" && ".join([f"am force-stop {self.package}", *commands]), check=True)

    def check(self, device: Device) -> bool:
        found = survey(device)
        kept = {path: digest for path, digest in self._before.items() if path not in self.removed}
        if found.keys() != {*kept, *self.added} or any(found[p] != kept[p] for p in kept):
            return False
        return all(self._is_as_expected(device, path, found[path]) for path in self.added)

    def _is_as_expected(self, device: Device, path: str, digest: str | None) -> bool:
        """Whether an added path is the folder or the text that it should be.

        Typing ends with Enter for most agents, so blank space at a text's end is let pass.
        """
        text = self.added[path]
        if digest == _digest(text):
            return True
        if digest is None or text is None:
            return False
        return device.pull(f"{ROOT}/{path}").rstrip() == text.rstrip().encode()

    def teardown(self, device: Device) -> None:
        if self._found is not None:
            new = survey(device).keys() - self._found.keys()
            folders = (path for path, digest in self._found.items() if digest is None)
            self._run(device, _each("rm -rf", new), _each("mkdir -p", folders))
