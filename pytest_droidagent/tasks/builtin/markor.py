"""Tasks in Markor's notebook."""

from random import Random

from ..moves import Step, open_app
from . import routes
from .storage import StorageTask

NOTEBOOK = "Documents/Markor"
_TOPICS = ("books", "chores", "garden", "groceries", "ideas", "packing", "recipes", "workout")
_SENTENCES = (
    "Ask Noor about the spare key.",
    "Buy oats, lemons & two tins of beans.",
    "Don't water the fern before Friday.",
    "Return the drill by 6 pm.",
    "The deposit was $120, paid in cash.",
    "The train leaves from platform 4.",
    "Try 20% less sugar next time.",
    "Winter tyres go on in November.",
)
_HEADERS = ("Checked on Monday", "Draft, not final", "For the weekend", "Read this first")
_FOLDERS = ("Clippings", "Journal", "Letters", "Projects", "Research", "Sketches")


def _numbered(rng: Random, words: tuple[str, ...], count: int) -> list[str]:
    """Draw different words, and give each a number, as in ``garden_417``."""
    return [f"{word}_{rng.randrange(100, 1000)}" for word in rng.sample(words, count)]


class _Markor(StorageTask):
    """A task in a notebook that holds the note, one with nearly the same name, and four more."""

    apps = ("markor",)
    package = "net.gsantner.markor"
    tags = ("data_edit",)
    difficulty = "medium"
    max_steps = 18
    optimal_steps = 9

    def make_params(self, rng: Random) -> dict[str, str]:
        new_stem, *stems = _numbered(rng, _TOPICS, 6)
        stems.append(f"{stems[0]}_copy")
        self.spare_sentence, *texts = rng.sample(_SENTENCES, 7)
        notes = zip(stems, texts, strict=True)
        self.start = {f"{NOTEBOOK}/{stem}.md": f"{text}\n" for stem, text in notes}
        return {"name": f"{stems[0]}.md", "new_name": f"{new_stem}.md", "content": texts[0]}


class _Rewrite(_Markor):
    """The note is to get another text and another name."""

    def expect(self, params: dict[str, str], text: str) -> dict[str, str]:
        """Make the check expect this text under the new name, and give ``params`` back."""
        self.text = text
        self.removed = (f"{NOTEBOOK}/{params['name']}",)
        self.added = {f"{NOTEBOOK}/{params['new_name']}": text}
        return params

    def solution(self) -> list[Step]:
        return routes.rewrite_note(self.params["name"], self.text, self.params["new_name"])


class MarkorAddNoteHeader(_Rewrite):
    goal = (
        'In Markor, put the line "{header}" and then a blank line above the text of {name}, '
        "and rename the note to {new_name}."
    )

    def make_params(self, rng: Random) -> dict[str, str]:
        params = {**super().make_params(rng), "header": rng.choice(_HEADERS)}
        return self.expect(params, "{header}\n\n{content}".format(**params))


class MarkorChangeNoteContent(_Rewrite):
    goal = (
        'In Markor, replace the text of {name} with "{new_content}", '
        "and rename the note to {new_name}."
    )

    def make_params(self, rng: Random) -> dict[str, str]:
        params = super().make_params(rng)
        params["new_content"] = self.spare_sentence
        return self.expect(params, self.spare_sentence)


class MarkorCreateFolder(_Markor):
    goal = "In Markor, create a folder named {folder_name}."
    tags = ("data_entry",)
    difficulty = "easy"
    max_steps = 10
    optimal_steps = 4

    def make_params(self, rng: Random) -> dict[str, str]:
        super().make_params(rng)
        other, name = _numbered(rng, _FOLDERS, 2)
        self.start[f"{NOTEBOOK}/{other}"] = None
        self.added = {f"{NOTEBOOK}/{name}": None}
        return {"folder_name": name}

    def solution(self) -> list[Step]:
        return [open_app("Markor"), *routes.make_notebook_folder(self.params["folder_name"])]
