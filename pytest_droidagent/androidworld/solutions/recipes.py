"""Solutions to the tasks of Broccoli, the recipe app."""

from collections.abc import Iterator

from ...core.screen import Element, Screen
from ...tasks.builtin import routes
from ...tasks.moves import BACK, Finder, Step, open_app, replace, tap
from .solver import Params, Solver

_BROCCOLI = open_app("Broccoli")
_SCROLL_DOWN: Step = {"action_type": "scroll", "direction": "down"}


def _add(params: Params) -> Iterator[Step]:
    yield _BROCCOLI
    for recipe in params["row_objects"]:
        yield tap(resource_id="fab_recipes")
        yield replace(recipe.title, resource_id="new_title")
        yield replace(recipe.description, resource_id="new_description")
        yield replace(recipe.servings, resource_id="new_servings")
        yield replace(recipe.preparationTime, resource_id="new_preparation_time")
        yield replace(recipe.ingredients, resource_id="new_ingredients")
        yield replace(recipe.directions, resource_id="new_directions")
        yield tap(resource_id="button_save_recipe")
        yield BACK  # from the new recipe's details


def _add_from_note(params: Params) -> list[Step]:
    return [open_app("Markor"), tap("recipes.txt"), *_add(params)]


def _last_card(title: str) -> Finder:
    def last_card(screen: Screen) -> Element | None:
        for element in reversed(screen.elements):
            if element.resource_id.endswith("/card_text_view_title") and element.text == title:
                return element
        return None

    return last_card


def _delete_titles(titles: list[str]) -> Iterator[Step]:
    """Delete the last recipe of each title. The set-up adds its targets after their namesakes."""
    yield from (_BROCCOLI, tap(description="Search"))
    for title in titles:
        yield {**replace(title, resource_id="search_src_text"), "press_enter": True}
        yield from (_SCROLL_DOWN, tap(_last_card(title)))
        yield from (routes.MORE, tap("Delete"), tap(resource_id="android:id/button1"))


def _delete(params: Params) -> Iterator[Step]:
    return _delete_titles([recipe.title for recipe in params["row_objects"]])


def _delete_duplicate(params: Params) -> Iterator[Step]:
    return _delete_titles([params["row_objects"][0].title])


SOLUTIONS: dict[str, Solver] = {
    "RecipeAddMultipleRecipes": _add,
    "RecipeAddMultipleRecipesFromMarkor": _add_from_note,
    "RecipeAddMultipleRecipesFromMarkor2": _add_from_note,
    "RecipeAddSingleRecipe": _add,
    "RecipeDeleteDuplicateRecipes": _delete_duplicate,
    "RecipeDeleteDuplicateRecipes2": _delete_duplicate,
    "RecipeDeleteDuplicateRecipes3": _delete_duplicate,
    "RecipeDeleteMultipleRecipes": _delete,
    "RecipeDeleteMultipleRecipesWithConstraint": _delete,
    "RecipeDeleteMultipleRecipesWithNoise": _delete,
    "RecipeDeleteSingleRecipe": _delete,
    "RecipeDeleteSingleWithRecipeWithNoise": _delete,
}
