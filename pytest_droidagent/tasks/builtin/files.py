"""Tasks in the Files app."""

from random import Random

from ..moves import Step
from . import routes
from .storage import StorageTask

_FOLDERS = ("Alarms", "Audiobooks", "Documents", "Movies", "Music", "Pictures", "Podcasts")
_SUBJECTS = ("agenda", "budget", "invoice", "itinerary", "lease", "minutes", "roster", "warranty")
_NEW_FOLDERS = ("Archive", "Drafts", "Receipts", "Scans", "Taxes", "Travel")


class _Files(StorageTask):
    """A task in a folder that holds the file, one whose name is nearly the same, and four more."""

    apps = ("files",)
    package = "com.google.android.documentsui"
    tags = ("data_edit",)
    difficulty = "medium"

    def make_params(self, rng: Random) -> dict[str, str]:
        folder, self.elsewhere, third = rng.sample(_FOLDERS, 3)
        names = [f"{subject}_{rng.randrange(100, 1000)}" for subject in rng.sample(_SUBJECTS, 5)]
        name = f"{names[0]}.txt"
        paths = [f"{folder}/{stem}.txt" for stem in (*names, f"{names[0]}_old")]
        paths += [f"{self.elsewhere}/{names[1]}.txt", f"{third}/{name}"]
        self.start = {path: f"Reference {rng.getrandbits(32):08x}\n" for path in paths}
        return {"file_name": name, "folder": folder}


class FilesDeleteFile(_Files):
    goal = "In Files, delete {file_name} from the folder {folder} of the phone's storage."
    max_steps = 16
    optimal_steps = 7

    def make_params(self, rng: Random) -> dict[str, str]:
        params = super().make_params(rng)
        self.removed = ("{folder}/{file_name}".format(**params),)
        return params

    def solution(self) -> list[Step]:
        return routes.delete_file(self.params["folder"], self.params["file_name"])


class FilesMoveFile(_Files):
    goal = (
        "In Files, move {file_name} from the folder {folder} of the phone's storage "
        "to the folder {destination}."
    )
    max_steps = 22
    optimal_steps = 11

    def make_params(self, rng: Random) -> dict[str, str]:
        params = super().make_params(rng)
        source = "{folder}/{file_name}".format(**params)
        self.removed = (source,)
        self.added = {f"{self.elsewhere}/{params['file_name']}": self.start[source]}
        return {**params, "destination": self.elsewhere}

    def solution(self) -> list[Step]:
        return routes.move_file(self.params["folder"], self.params["file_name"], self.elsewhere)


class FilesCreateFolder(_Files):
    goal = (
        "In Files, create the folder {folder_name} in the folder {folder} of the phone's storage."
    )
    tags = ("data_entry",)
    max_steps = 16
    optimal_steps = 7

    def make_params(self, rng: Random) -> dict[str, str]:
        folder = super().make_params(rng)["folder"]
        year = rng.randrange(2015, 2024)
        name = rng.choice(_NEW_FOLDERS)
        self.start[f"{folder}/{name} {year - 1}"] = None
        self.added = {f"{folder}/{name} {year}": None}
        return {"folder_name": f"{name} {year}", "folder": folder}

    def solution(self) -> list[Step]:
        return routes.make_folder(self.params["folder"], self.params["folder_name"])
