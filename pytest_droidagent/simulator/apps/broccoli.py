"""Broccoli: the list of recipes with its search, a recipe's details and the editor."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ..ui import widgets as kit
from ..ui.dialogs import Alert, Menu
from ..ui.page import Context, Page
from ..ui.text import Field
from ..ui.view import ACCENT, FAINT, MUTED, TINT, WIDTH, Style, View
from .app import App
from .recipe_book import Recipe, RecipeBook

_ALL, _FAVORITES = "All recipes", "Favorites"
#: The editor's boxes, by the recipe's attribute. The id of each is ``new_`` and that name.
_HINTS = {
    "title": "Title",
    "description": "Description",
    "source": "Source",
    "servings": "Servings",
    "preparation_time": "Time",
    "ingredients": "Ingredients",
    "directions": "Directions",
}
_MULTILINE = ("description", "ingredients", "directions")


class Broccoli(App):
    package = "com.flauschcode.broccoli"
    label = "Broccoli"
    activity = ".MainActivity"
    icon = "bowl"
    accent = "#2e7d32"
    hidden = True

    def prepare(self) -> None:
        RecipeBook(self.phone, self.data).all()

    def main(self) -> Page:
        self.prepare()
        return Recipes(self)


def _book(page: Page) -> RecipeBook:
    return RecipeBook(page.phone, page.app.data)


def _photo(box: kit.Box, id: str) -> View:
    placeholder = Style(color=ACCENT, fill=TINT, icon="bowl")
    return View("ImageView", box, id=id, description="Recipe photo", style=placeholder)


class Recipes(Page):
    """The recipes as cards, in the order of their titles."""

    category = _ALL
    #: The search box, while it is open.
    search: Field | None = None

    def open_search(self) -> None:
        self.search = Field(on_enter=self.hide_keyboard)
        self.give_focus(self.search)

    def hide_keyboard(self) -> None:
        self.wants_keyboard = False

    def back(self) -> None:
        if self.search is None:
            self.close()
            return
        self.search = self.focus = None
        self.hide_keyboard()

    def show(self, recipe: Recipe) -> None:
        self.open(Details(self.app, recipe))

    def pick_category(self) -> None:
        choices = {name: partial(setattr, self, "category", name) for name in (_ALL, _FAVORITES)}
        Menu(self, choices, (42, 150))

    def bar(self) -> View:
        if self.search is None:
            name = kit.label(self.category, (42, 0, 440, 147), "android:id/text1", size=52)
            spinner = View("Spinner", (0, 10, 520, 147), [name], "spinner")
            spinner.description = "Categories"
            spinner.on_click = self.pick_category
            search = kit.icon_button("search", "Search", self.open_search, "action_search")
            return kit.toolbar("", spinner, search, id="toolbar_recipes")
        hint = f"Search in {self.category.upper()}"
        box = kit.text_box(self.search, hint, (0, 10, 930, 147), "search_src_text")
        collapse = kit.icon_button("back", "Collapse", self.back)
        return kit.toolbar("", collapse, box, id="toolbar_recipes")

    def card(self, recipe: Recipe) -> View:
        parts = [
            _photo((0, 0, 270, 270), "card_image"),
            kit.label(recipe.title, (300, 24, 700, 64), "card_text_view_title"),
        ]
        if recipe.description:
            box = (300, 100, 700, 100)
            id = "card_text_view_description"
            parts.append(kit.label(recipe.description, box, id, size=34, color=MUTED, align="top"))
        if recipe.source:
            box = (300, 206, 700, 48)
            parts.append(kit.label(recipe.source, box, "card_text_view_source", size=30))
        card = View("CardView", (21, 21, 1038, 270), parts, style=Style(fill=FAINT, radius=32))
        card.on_click = partial(self.show, recipe)
        return card

    def render(self) -> View:
        recipes = _book(self).all()
        if self.category == _FAVORITES:
            recipes = [recipe for recipe in recipes if recipe.favorite]
        if self.search:
            recipes = [recipe for recipe in recipes if recipe.matches(self.search.text)]
        cards = kit.scroller(map(self.card, recipes), "recycler_view")
        cards.description = "Recipes"
        empty = kit.label("No recipes found.", (0, 1000, WIDTH, 80), align="center")
        add = partial(self.open, Editor(self.app, Recipe(), self.show))
        return kit.window(
            self.bar(),
            cards if recipes else empty,
            kit.action_button("New Recipe", add, "fab_recipes"),
        )


class Details(Page):
    """One recipe. Its menu leads to the editor, and deletes it."""

    activity = ".recipe.details.RecipeDetailsActivity"

    def __init__(self, app: Context, recipe: Recipe) -> None:
        super().__init__(app)
        self.recipe = recipe

    def flip_favorite(self) -> None:
        self.recipe = replace(self.recipe, favorite=not self.recipe.favorite)
        _book(self).save(self.recipe)

    def edit(self) -> None:
        self.open(Editor(self.app, self.recipe, partial(setattr, self, "recipe")))

    def ask_to_delete(self) -> None:
        Alert(self, "", {"Cancel": None, "Delete": self.delete}, "Delete this recipe?")

    def delete(self) -> None:
        _book(self).delete(self.recipe)
        self.close()

    def bar(self) -> View:
        if self.recipe.favorite:
            name, id, icon = "Remove from favorites", "action_details_unlike", "check"
        else:
            name, id, icon = "Mark as favorite", "action_details_like", "heart"
        menu = partial(Menu, self, {"Edit": self.edit, "Delete": self.ask_to_delete})
        return kit.toolbar(
            "",
            kit.icon_button("back", "Navigate up", self.close),
            kit.icon_button(icon, name, self.flip_favorite, id),
            kit.icon_button("more", "More options", menu),
        )

    def render(self) -> View:
        recipe = self.recipe
        content = [
            _photo((0, 0, WIDTH, 420), "backdrop"),
            kit.paragraph(recipe.title.strip(), "details_title", size=60),
        ]
        for name in ("servings", "preparation_time", "description", "source"):
            if getattr(recipe, name):
                content.append(kit.paragraph(getattr(recipe, name), f"details_{name}"))
        content += _section("Ingredients", recipe.ingredients, "ingredient_text")
        content += _section("Directions", recipe.directions, "direction_text")
        return kit.window(self.bar(), kit.scroller(content, "scroll_view", kind="ScrollView"))


def _section(heading: str, text: str, id: str) -> list[View]:
    """Return a heading with a paragraph for each line of the text, or nothing if there is none."""
    lines = [kit.paragraph(line.strip(), id) for line in text.splitlines() if line.strip()]
    if not lines:
        return []
    return [kit.label(heading, (42, 42, 996, 74), size=52, color=ACCENT), *lines]


class Editor(Page):
    """The form for a new recipe, or for changing one. ``on_saved`` gets the stored recipe."""

    activity = ".recipe.crud.CreateAndEditRecipeActivity"

    def __init__(self, app: Context, recipe: Recipe, on_saved: Callable[[Recipe], None]) -> None:
        super().__init__(app)
        self.recipe = recipe
        self.on_saved = on_saved
        self.fields = {name: Field(getattr(recipe, name), name in _MULTILINE) for name in _HINTS}

    @property
    def entered(self) -> Recipe:
        texts: dict[str, Any] = {name: field.text for name, field in self.fields.items()}
        return replace(self.recipe, **texts)

    def save(self) -> None:
        recipe = self.entered
        if not recipe.title.strip():
            return
        id = _book(self).save(recipe)
        self.close()
        self.on_saved(replace(recipe, id=id))

    def back(self) -> None:
        if self.entered == self.recipe:
            self.close()
        else:
            Alert(self, "", {"Cancel": None, "Discard": self.close}, "Discard changes?")

    def box(self, name: str) -> View:
        field = self.fields[name]
        if field.multiline:
            return kit.text_area(field, _HINTS[name], (42, 32, 996), f"new_{name}")
        return kit.text_box(field, _HINTS[name], (42, 32, 996, 149), f"new_{name}")

    def render(self) -> View:
        bar = kit.toolbar(
            "Edit" if self.recipe.id else "New Recipe",
            kit.icon_button("close", "Navigate up", self.back),
            kit.button("Save", (0, 20, 231, 126), self.save, "button_save_recipe", filled=True),
        )
        form = [_photo((0, 0, WIDTH, 420), "new_image"), *map(self.box, _HINTS)]
        return kit.window(bar, kit.scroller(form, "", kind="ScrollView"))
