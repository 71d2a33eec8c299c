"""Copies of the baseline's episodes that a report shows, so that it can be rebuilt without them."""

from __future__ import annotations

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import UsageError
from ..core.files import read_as, write_json
from ..core.result import Result
from . import stored
from .pages import PARTS
from .stored import StoredResult

VERSION = 1
_FOLDER = f"{PARTS}/baseline"
#: The file in each copy that says what it is.
_LABEL = "kept.json"


@dataclass
class _Label:
    #: The digest of the baseline, and the name of the run that played the episode.
    baseline: str | None
    run: str
    result: Result


class KeptEpisodes:
    """The copies in one run's folder.

    If the user has named a baseline, ``only`` is its digest, and copies from others are set aside.
    """

    def __init__(self, run: Path, only: str | None = None) -> None:
        self._run = run
        self.episodes: list[StoredResult] = []
        #: Sentences on the copies that cannot be used.
        self.troubles: list[str] = []
        for path in sorted(run.glob(f"{_FOLDER}/*/{_LABEL}")):
            try:
                label = read_as(_Label, path, "kept-episode", VERSION)
            except UsageError as error:
                self.troubles.append(f"A comparison that the report had is left out: {error}")
                continue
            if only in (None, label.baseline):
                self.episodes.append(StoredResult(run, label.result, label.run))
            else:
                self.troubles.append(
                    f"The comparisons with the run {label.run} are left out, as it is not this "
                    "baseline's. They return if the report is built without --baseline."
                )

    def keep(self, old: StoredResult, baseline: str | None) -> StoredResult:
        """Copy an episode of the baseline with this digest into the run, and return the copy."""
        if old in self.episodes:
            return old
        source = stored.existing_folder(old.run, old.result)
        stamp = hashlib.sha256(old.result.started.encode()).hexdigest()[:6]
        trace = f"{_FOLDER}/baseline-{source.name}-{stamp}"
        result = replace(old.result, trace=trace)
        shutil.rmtree(self._run / trace, ignore_errors=True)
        shutil.copytree(source, self._run / trace, symlinks=True)
        label = {"baseline": baseline, "run": old.run_name, "result": result.to_dict()}
        write_json(self._run / trace / _LABEL, "kept-episode", VERSION, label)
        return StoredResult(self._run, result, old.run_name)
