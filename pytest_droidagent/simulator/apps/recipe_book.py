"""Broccoli's database, with the real app's table of recipes."""

import re
from dataclasses import astuple, dataclass
from typing import Any

from ..database import AppDatabase
from ..state import PhoneState

_TABLE = """CREATE TABLE IF NOT EXISTS recipes (
    recipeId INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, title TEXT, imageName TEXT,
    description TEXT, servings TEXT, preparationTime TEXT, source TEXT, ingredients TEXT,
    directions TEXT, favorite INTEGER NOT NULL
)"""
_BY_TITLE = "SELECT * FROM recipes ORDER BY title COLLATE NOCASE, recipeId"


@dataclass(frozen=True)
class Recipe:
    """A row of the table."""

    id: int | None = None
    title: str = ""
    image_name: str = ""
    description: str = ""
    servings: str = ""
    preparation_time: str = ""
    source: str = ""
    ingredients: str = ""
    directions: str = ""
    favorite: bool = False

    def matches(self, search: str) -> bool:
        """Tell whether it has each word of a search. The last word may be unfinished.

        Like the real app's index, this leaves out the directions.
        """
        wanted = _words(search)
        if not wanted:
            return True
        words = _words(f"{self.title} {self.description} {self.source} {self.ingredients}")
        unfinished = wanted.pop()
        return set(wanted) <= set(words) and any(word.startswith(unfinished) for word in words)


def _words(text: str) -> list[str]:
    return re.findall(r"[\w#]+", text.casefold())


class RecipeBook:
    """The recipes, in the database below an app's ``data`` folder."""

    def __init__(self, phone: PhoneState, data: str) -> None:
        self._database = AppDatabase(phone, f"{data}/databases/broccoli", _TABLE)

    def all(self) -> list[Recipe]:
        recipes = []
        for row in self._database.run(_BY_TITLE):
            cells: list[Any] = ["" if cell is None else cell for cell in row]
            recipes.append(Recipe(*cells))
        return recipes

    def save(self, recipe: Recipe) -> int:
        """Store a recipe, and return its id. One that has none is added."""
        statement = "REPLACE INTO recipes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        return self._database.insert(statement, astuple(recipe))

    def delete(self, recipe: Recipe) -> None:
        self._database.run("DELETE FROM recipes WHERE recipeId = ?", [recipe.id])
