"""Broccoli as an agent meets it, off the paths that the solutions take."""

import pytest

SQL = "sqlite3 /data/data/com.flauschcode.broccoli/databases/broccoli"


@pytest.fixture
def cook(sh):
    sh.phone.rooted = True
    rows = "('soup', 'Warm and quick', 'Boil leeks', 0), ('Apple Pie', NULL, 'Bake', 0)"
    sh(f'{SQL} "INSERT INTO recipes (title, description, directions, favorite) VALUES {rows}"')
    sh("monkey -p com.flauschcode.broccoli 1")
    return sh


def titles(sh):
    return [e.text for e in sh.screen.elements if e.resource_id.endswith("card_text_view_title")]


def stored(sh):
    return sh(f'{SQL} "SELECT recipeId, title, favorite FROM recipes"').splitlines()


@pytest.mark.parametrize(
    ("search", "found"),
    [("app", ["Apple Pie"]), ("QUICK%swa", ["soup"]), ("ple", []), ("leeks", [])],
)
def test_search_finds_the_beginnings_of_words_outside_the_directions(cook, search, found):
    cook.tap("Search")
    cook(f"input text {search}")
    assert titles(cook) == found
    cook.tap("Collapse")
    assert titles(cook) == ["Apple Pie", "soup"]


def test_a_new_recipe_needs_a_title_and_is_then_shown(cook):
    cook.tap("New Recipe", "Save", "Title")
    cook("input text Stew")
    cook.tap("Save", "Mark as favorite", "Navigate up", "Categories", "Favorites")
    assert titles(cook) == ["Stew"]
    assert stored(cook) == ["1|soup|0", "2|Apple Pie|0", "3|Stew|1"]


def test_an_edit_changes_its_row_unless_it_is_discarded(cook):
    for ending in (["Navigate up", "Discard"], ["Save"]):
        cook("am force-stop com.flauschcode.broccoli; monkey -p com.flauschcode.broccoli 1")
        cook.tap("soup", "More options", "Edit", "Title")
        cook("input text s")
        cook.tap(*ending)
    assert "soups" in cook.labels
    assert stored(cook) == ["1|soups|0", "2|Apple Pie|0"]


def test_deleting_asks_first(cook):
    cook.tap("soup", "More options", "Delete", "Cancel")
    assert len(stored(cook)) == 2
    cook.tap("More options", "Delete", "Delete")
    assert titles(cook) == ["Apple Pie"]
    assert stored(cook) == ["2|Apple Pie|0"]
