"""The apps as an agent meets them, off the paths that the solutions take."""

import io
import random

import pytest
from PIL import Image

from pytest_droidagent.simulator.ui import draw
from pytest_droidagent.simulator.ui.text import wrap

NOTES = "/sdcard/Documents/Markor"
EXPENSES = "sqlite3 /data/data/com.arduia.expense/databases/accounting.db"
APPS = ("Contacts", "Files", "Markor", "Pro Expense", "Settings", "Broccoli", "SMS Messenger")


def test_a_list_shows_only_what_is_in_sight(sh):
    sh.open("Settings")
    assert "System" not in sh.labels
    sh("input swipe 540 2000 540 200")
    assert "System" in sh.labels
    assert "Network & internet" not in sh.labels


def test_back_walks_the_stack_and_an_app_resumes(sh):
    sh.open("Settings")
    sh.tap("Network & internet", "Internet")
    sh.open("Settings")
    assert "Saved networks" in sh.labels
    sh("input keyevent BACK BACK BACK")
    assert "launcher" in sh("dumpsys window | grep mCurrentFocus")


def test_wifi_by_search_and_by_quick_settings(sh):
    def status_bar():
        png = draw.screenshot(sh.phone.windows.frame())
        return Image.open(io.BytesIO(png)).crop((0, 0, 1080, 128)).tobytes()

    sh.open("Settings")
    connected = status_bar()
    sh.tap("Search settings")
    sh("input text wifi")
    sh.tap("Wi-Fi", "Wi-Fi")
    assert sh("settings get global wifi_on") == "0\n"
    assert status_bar() != connected
    sh("input swipe 540 0 540 2400 500")
    assert not sh.find("Wi-Fi").checked
    sh.tap("Wi-Fi")
    sh("input keyevent BACK")
    assert "AndroidWifi" in sh.labels


def test_pairing_turns_bluetooth_on_as_it_says(sh):
    sh("svc bluetooth disable; am start -a android.settings.BLUETOOTH_SETTINGS")
    sh.tap("Bluetooth will turn on to pair")
    assert sh("settings get global bluetooth_on") == "1\n"


def test_files_copies_and_will_not_overwrite(sh):
    sh("cd /sdcard; echo new > Download/a.txt; echo old > Music/a.txt")
    sh.open("Files")
    for folder in ("Movies", "Music"):
        sh.hold("a.txt")
        sh.tap("More options", "Copy to…", "Show roots", "sdk_gphone_x86_64", folder, "COPY")
    assert "a.txt already exists." in sh.labels
    assert sh("cat /sdcard/*/a.txt") == "new\nnew\nold\n"


def test_files_deletes_a_selection_only_once_confirmed(sh):
    sh("cd /sdcard/Download; touch a b c")
    sh.open("Files")
    sh.hold("a")
    sh.tap("c", "Delete", "CANCEL")
    assert sh("ls /sdcard/Download") == "a\nb\nc\n"
    sh.tap("Delete", "OK")
    assert sh("ls /sdcard/Download") == "b\n"


@pytest.mark.parametrize("name", ["../out", "..", "''"])
def test_a_bad_name_makes_nothing(sh, name):
    before = sh("find /sdcard/")
    sh.open("Files")
    sh.tap("More options", "New folder")
    sh(f"input text {name}; input keyevent ENTER")
    assert "This is not a valid name." in sh.labels
    assert sh("find /sdcard/") == before


@pytest.mark.parametrize(
    ("leave", "text"),
    [
        ("input keyevent BACK", "top\nold\n"),
        ("input keyevent HOME", "top\nold\n"),
        ("am start -a android.settings.SETTINGS", "top\nold\n"),
        ("am force-stop net.gsantner.markor", "old\n"),
    ],
)
def test_markor_types_where_it_is_touched_and_saves_as_it_leaves(sh, leave, text):
    sh(f"echo old > {NOTES}/a.md")
    sh.open("Markor")
    sh.tap("a.md")
    sh(f"input tap 30 360; input text top; input keyevent ENTER; {leave}")
    assert sh(f"cat {NOTES}/a.md") == text


def test_text_is_copied_and_pasted_by_long_press(sh):
    sh(f"printf one > {NOTES}/a.md; printf two > {NOTES}/b.md")
    sh.open("Markor")
    sh.tap("a.md")
    sh.hold("one")
    sh.tap("Select all", "Copy", "Navigate up", "b.md")
    sh.hold("two")
    sh.tap("Paste", "Save")
    assert sh(f"cat {NOTES}/b.md") == "twoone"
    sh.hold("twoone")
    sh.tap("Select all")
    sh("input text three; input keyevent BACK")
    assert sh(f"cat {NOTES}/b.md") == "three"


def test_a_long_note_scrolls(sh):
    sh.phone.files.write(f"{NOTES}/a.md", "\n".join(map(str, range(200))).encode())
    sh.open("Markor")
    sh.tap("a.md")
    before = sh("screencap -p")
    sh("input swipe 540 1200 540 0")
    assert sh("screencap -p") != before


def test_wrapping_loses_no_character():
    rng = random.Random(2)
    for _ in range(300):
        text = "".join(rng.choices(["a", "word", " ", "\n", "x" * 30], k=rng.randrange(30)))
        lines = wrap(text, 400, 40)
        assert all(text.startswith(line, start) and len(line) <= 19 for start, line in lines)
        assert "".join(line for _, line in lines) == text.replace("\n", "")


def test_an_expense_is_entered_and_edited(sh):
    sh.phone.rooted = True
    sh.open("Pro Expense")
    sh.tap("Add expense", "Name")
    sh("input text Tea")
    sh.tap("SAVE")
    assert "Enter an amount" in sh.labels
    sh.tap("Amount")
    sh("input text '$1,019.9'")
    assert "Donation" not in sh.labels
    sh("input swipe 1070 840 0 840; input swipe 1070 840 0 840")
    sh.tap("Donation", "SAVE", "Tea", "Edit", "Note")
    sh("input text green")
    sh.tap("SAVE")
    rows = sh(f"{EXPENSES} 'SELECT expense_id, name, amount, category, note FROM expense'")
    assert rows == "1|Tea|101990|11|green\n"


@pytest.mark.parametrize(
    "damage",
    [
        "pm clear com.arduia.expense",
        "echo junk > /data/data/com.arduia.expense/databases/accounting.db",
    ],
)
def test_pro_expense_makes_its_database_again(sh, damage):
    sh.phone.rooted = True
    sh(damage)
    sh.open("Pro Expense")
    assert sh(f"{EXPENSES} 'SELECT count(*) FROM expense'") == "0\n"


def test_contacts_asks_before_it_drops_changes(sh):
    sh.open("Contacts")
    sh.tap("Create contact", "First name")
    sh("input text Ann; input keyevent BACK")
    sh.tap("Discard")
    assert "No contacts yet" in sh.labels


def wander(sh, app, steps):
    """Use an app at random, and give all that was seen."""
    rng, seen = random.Random(app), []
    sh(f"echo a > {NOTES}/a.md; mkdir {NOTES}/b; cp -r {NOTES}/. /sdcard/Download")
    sh("pm unhide com.flauschcode.broccoli; pm unhide com.simplemobiletools.smsmessenger")
    for n in range(4):
        sh(f"content insert --uri content://sms --bind address:s:555010{n % 2} --bind body:s:Hi{n}")
    sh.open(app)
    for _ in range(steps):
        seen.append(screen := sh.screen)
        if "launcher" in screen.roots[0].package and not screen.find(resource_id="slider"):
            sh.open(app)
            continue
        x, y = rng.choice(screen.elements).bounds.center
        others = [f"swipe {x} {y} {x} {y} 900", f"swipe {x} {y} {y % 1080} {x}", "keyevent BACK"]
        sh(f"input {rng.choice([f'tap {x} {y}'] * 8 + others + ['text 1', 'keyevent ENTER'])}")
    return [screen.fingerprint for screen in seen], sh("screencap -p; ls -ll /sdcard/*")


@pytest.mark.parametrize("app", APPS)
def test_random_use_breaks_nothing_and_repeats_exactly(make_hands, app):
    screens, end = wander(make_hands(), app, 200)
    assert len(set(screens)) > 15
    assert wander(make_hands(), app, 200) == (screens, end)
