"""Other ways to play each built-in task, good and bad. The task's check says which is which."""

from pytest_droidagent.tasks.builtin import ledger, routes
from pytest_droidagent.tasks.moves import BACK, long_press, open_app, replace, tap

HOME = {"action_type": "navigate_home"}
DOWN = {"action_type": "scroll", "direction": "down"}
UP = {"action_type": "scroll", "direction": "up"}
MORE = routes.MORE
OK = tap("OK")


def slip(text, rng):
    """Return the text with one digit or letter changed."""
    places = [n for n, char in enumerate(text) if char.isalnum()]
    n = rng.choice([n for n in places if text[n].isdigit()] or places)
    if text[n].isdigit():
        other = str((int(text[n]) + 1) % 10)
    elif text[n] in "qQ":
        other = "z"
    else:
        other = "q"
    return text[:n] + other + text[n + 1 :]


def shuffled(items, rng):
    """Return the items in another order."""
    items = list(items)
    other = items
    while other == items:
        other = rng.sample(items, len(items))
    return other


def flat(parts):
    return [move for part in parts for move in part]


def switch(task, good, rng):
    other = routes.BLUETOOTH if task.radio == "wifi" else routes.WIFI
    look = [tap("Display"), BACK, *map(tap, other[:-1]), *[BACK] * (len(other) - 1)]
    return {
        "detour": [good[0], *look[:2], UP, *look[2:], *good[1:], *[BACK] * rng.randrange(3)],
        "other route": [*good, good[-1], good[-1]],
        "wrong item": routes.settings(*other),
        "undone": [*good, good[-1], *[BACK] * rng.randrange(2)],
    }


def contact(task, good, rng):
    name = type(task).__name__
    other = rng.choice(task.others)
    first, last, number = task.person
    peek = [tap(other.name), BACK]
    delete = [MORE, tap("Delete"), tap("Delete")]
    discard = [BACK, tap("Discard")]
    save = [BACK, tap("Save")]
    if name == "ContactsDeleteContact":
        return {
            "detour": [
                good[0],
                *peek,
                *good[1:-1],
                tap("Cancel"),
                *delete,
                *peek[: rng.randrange(3)],
            ],
            "other route": [good[0], replace(last, resource_id="open_search_bar"), *good[1:]],
            "not saved": [*good[:-1], tap("Cancel"), *[BACK] * rng.randrange(2)],
            "wrong item": [good[0], tap(task.person.name), BACK, tap(other.name), *delete],
            "undone": [*good, *routes.add_contact(first, last, slip(number, rng))[1:]],
        }
    if name == "ContactsEditContact":
        edit = tap(description="Edit contact")
        new = task.params["new_number"]
        wrong = replace(slip(new, rng), hint="Phone")
        return {
            "detour": [good[0], *peek, *good[1:], BACK, *peek[: rng.randrange(3)]],
            "other route": [*good[:3], wrong, good[3], *save],
            "not saved": [*good[:-1], *discard],
            "wrong value": [*good[:3], wrong, good[4]],
            "wrong item": [good[0], tap(other.name), *good[2:]],
            "undone": [*good, edit, replace(number, hint="Phone"), tap("Save")],
        }
    start = good[:2]
    fields = good[2:5]
    rest = good[5:]
    n = rng.randrange(3)
    wrong = [*fields[:n], {**fields[n], "text": slip(fields[n]["text"], rng)}, *fields[n + 1 :]]
    # A solution may name an empty box by its text, which is its hint once it is filled in.
    box = fields[n]["target"]
    mend = {**fields[n], "target": {"hint": box.get("hint") or box["text"]}, "clear_text": True}
    found = {
        "detour": [good[0], *peek, *good[1:]],
        "field order": [*start, *shuffled(fields, rng), *rest],
        "other route": [*start, *wrong, mend, *rest],
        "wrong value": [*start, *wrong, *rest],
    }
    if name == "ContactsNewContactDraft":
        label = "Work" if task.params["label"] == "Home" else "Home"
        return found | {
            "field order": [*start, *rest, *shuffled(fields, rng)],
            "wrong item": [*good[:-1], tap(label)],
            "undone": [*good, *rng.choice([discard, [tap("Save")]])],
        }
    return found | {
        "detour": [*found["detour"], BACK, *peek[: rng.randrange(3)]],
        "other route": [*start, *wrong, mend, *save],
        "not saved": [*start, *fields, *discard],
        "undone": [*good, *delete],
    }


def files(task, good, rng):
    name = type(task).__name__
    params = task.params
    folder = params["folder"]
    elsewhere = task.elsewhere
    delete = [tap(description="Delete"), OK]
    look = [*routes.delete_file(elsewhere, "")[1:4], BACK]
    found = {"detour": [good[0], *look, *good[1:], *[BACK] * rng.randrange(2)]}
    if name == "FilesCreateFolder":
        new = params["folder_name"]
        typing = replace(new, editable=True)
        return found | {
            "other route": [*good[:-1], typing, OK],
            "not saved": [*good[:-1], typing, tap("CANCEL")],
            "wrong value": routes.make_folder(folder, f"{new[:-1]}x"),
            "wrong item": routes.make_folder(elsewhere, new),
            "undone": [*good, long_press(new), *delete],
        }
    file = params["file_name"]
    twin = file.replace(".txt", "_old.txt")
    third = next(p for p in task.start if p.endswith(f"/{file}") and not p.startswith(folder))
    where, what = rng.choice([(folder, twin), (third.partition("/")[0], file)])
    found["other route"] = [*good[:4], long_press(twin), tap(file), tap(twin), *good[5:]]
    found["not saved"] = [*good[:-1], tap("CANCEL")]
    if name == "FilesDeleteFile":
        copy = routes.move_file(third.partition("/")[0], file, folder)[1:]
        copy[5] = tap("Copy to…")
        copy[-1] = tap("COPY")
        return found | {"wrong item": routes.delete_file(where, what), "undone": [*good, *copy]}
    return found | {
        "wrong value": routes.move_file(folder, file, "Download"),
        "wrong item": routes.move_file(where, what, elsewhere),
        "undone": [*good, *routes.move_file(elsewhere, file, folder)[1:]],
    }


def markor(task, good, rng):
    params = task.params
    other = rng.choice([p.rpartition("/")[2] for p, text in task.start.items() if text][1:])
    peek = [tap(other), BACK]
    found = {"detour": [good[0], *peek, *good[1:], *peek[: rng.randrange(3)]]}
    if "folder_name" in params:
        new = params["folder_name"]
        wrong = routes.make_notebook_folder(slip(new, rng))
        return found | {
            "other route": [good[0], *wrong[:2], *good[2:]],
            "not saved": [*good[:-1], tap("CANCEL")],
            "wrong value": [good[0], *wrong],
            "wrong item": [*good[:-1], OK, BACK],
            "undone": [*good, long_press(new), tap(description="Delete"), OK],
        }
    old = params["name"]
    new = params["new_name"]
    text = task.text
    write = routes.write_note(text)
    rename = routes.rename_note(old, new)
    restore = [tap(new), *routes.write_note(params["content"])]
    wrong = rng.choice([(slip(text, rng), new), (text, slip(new, rng))])
    return found | {
        "field order": [good[0], *rename, tap(new), *write[: rng.choice([2, 3])]],
        "other route": [good[0], tap(old), write[0], BACK, *rename],
        "not saved": rng.choice(
            [[*good[:-1], tap("CANCEL")], [good[0], *rename, tap(new), write[0]]]
        ),
        "wrong value": routes.rewrite_note(old, *wrong),
        "wrong item": routes.rewrite_note(other, text, new),
        "undone": [*good, *rng.choice([restore, routes.rename_note(new, old)])],
    }


def expense(task, good, rng):
    chosen = task.chosen
    other = rng.choice(task.others[1:8])
    n = rng.randrange(len(chosen))
    one = chosen[n]

    def delete(*expenses):
        return routes.delete_expenses([(each.name, each.cents) for each in expenses])

    peek = [delete(other)[2], tap(resource_id="btn_close")]
    if "Add" not in type(task).__name__:
        drawer = [tap(description="Open navigation drawer"), tap("Expense Logs")]
        again = [BACK, *routes.add_expense(*one[:4])]
        by_one = flat(delete(each)[2:] for each in reversed(chosen))
        return {
            "detour": [*good[:2], *peek, *good[2:], *[BACK] * rng.randrange(2)],
            "other route": [good[0], *drawer, *good[2:]],
            **({"field order": [*good[:2], *by_one]} if len(chosen) > 1 else {}),
            "not saved": [*good[:-1], tap("CANCEL")],
            "wrong item": delete(*chosen[:n], other, *chosen[n + 1 :]),
            "undone": [*good, *again],
        }
    forms = [routes.add_expense(*each[:4]) for each in chosen]

    def but(form):
        return [good[0], *flat([*forms[:n], form, *forms[n + 1 :]])]

    category = rng.choice([name for name in ledger.CATEGORIES if name != one.category])
    changes = {"name": slip(one.name, rng), "cents": one.cents + 10, "note": slip(one.note, rng)}
    field = rng.choice(sorted(changes))
    wrong = routes.add_expense(*one._replace(**{field: changes[field]})[:4])
    mixed = [[form[0], *shuffled(form[1:-1], rng), form[-1]] for form in reversed(forms)]
    return {
        "detour": [good[0], tap("MORE"), *peek, BACK, *good[1:], *[tap("MORE")] * rng.randrange(2)],
        "field order": [good[0], *flat(mixed)],
        "other route": but([*wrong[:-1], *forms[n][1:]]),
        "not saved": but([*forms[n][:-1], BACK]),
        "wrong value": but(wrong),
        "wrong item": but(routes.add_expense(*one._replace(category=category)[:4])),
        "undone": [*good, *delete(one)[1:]],
    }


def variations(task, rng):
    """Return lists of moves, by the name of the variation."""
    good = list(task.solution())
    app = good[0]["app_name"]
    families = {"Settings": switch, "Contacts": contact, "Files": files, "Markor": markor}
    found = families.get(app, expense)(task, good, rng)
    first = [open_app("Contacts" if app == "Settings" else "Settings"), HOME]
    ways = [[tap(app)], [DOWN, tap(app)], [*first, tap(app)]]
    goes_home = rng.randrange(2) and "Draft" not in type(task).__name__
    after = [HOME] if goes_home else []
    return found | {
        "other way in": [*rng.choice(ways), *good[1:], *after],
        "stopped early": good[: rng.randrange(1, len(good))],
    }
