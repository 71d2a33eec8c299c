import io
from importlib.util import find_spec
from random import Random

import pytest
import yaml
from PIL import Image, ImageDraw

from pytest_droidagent.core.errors import UsageError
from pytest_droidagent.core.screen import Screen
from pytest_droidagent.states.describing import selector_text
from pytest_droidagent.states.fuzzy import text_similarity

embeddings = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs the embeddings extra")


@pytest.mark.parametrize(
    ("selector", "shown", "expected"),
    [
        ("Wi-Fi", "Wi\u2011Fi", True),
        ("caf\u00e9 1", "CAFE\u0301\u00a0 \uff11\u200f", True),
        ("{text: Save, match_case: true}", "SAVE", False),
        ("Save", "Save as", False),
        ("On", "On", True),
        ("007", "7", False),
        ("{contains: October 2}", "October 24 (Tue)", False),
        ("{contains: October 24}", "October 24 (Tue)", True),
        ("{contains: '12'}", "$12.50", False),
        ("{contains: 设置}", "WLAN设置", True),
        (r"{pattern: '^\d{2} items$'}", "12 items", True),
        ("'{{a}}'", "{a}", True),
    ],
)
def test_text(holds, selector, shown, expected):
    assert holds(f"present: {selector}", shown) is expected
    assert holds(f"absent: {selector}", shown) is not expected


@pytest.mark.parametrize(
    ("template", "value", "right", "wrong"),
    [
        ("{v}", "a.c (x)", "a.c (x)", "abc (x)"),
        ("{v:%B %-d}", "2023-10-04", "October 4", "October 14"),
        ("{v:%-I:%M %p}", "15:05", "3:05 PM", "3:05 AM"),
        ("{v:%H:%M}", 1698343200, "18:00", "19:00"),
        ("{v:%b}", 10, "Oct", "10"),
        ("{v:02d}", "7", "07", "7"),
        ("${v:number}", 1234.5, "$1,234.50", "$1,234.55"),
        ("{v:number}", 100, "100.00", "1000"),
        ("{v:cents}", 1250, "12.5", "1250"),
        ("{v:digits}", "+11725757156", "+1 172-575-7156", "+1 172-575-7165"),
        ("{v:stem}", "todo.md", "todo", "todo.md"),
        ("{v.1.name}", [{}, {"name": "Ann"}], "Ann", "Anna"),
    ],
)
def test_placeholders(holds, template, value, right, wrong):
    assert holds(f"present: '{template}'", right, v=value)
    assert not holds(f"present: '{template}'", wrong, v=value)


def test_a_date_and_an_end_time_are_derived_from_their_parts(holds):
    parts = {"year": 2023, "month": 10, "day": 24, "hour": 23, "duration_mins": 90}
    assert holds(
        "present: '{date:%b %-d}, {start_time}-{end_time}'", "Oct 24, 23:00-00:30", **parts
    )


def test_a_parameter_is_never_syntax(holds):
    assert not holds("present: {pattern: '^{v}$'}", "anything", v=".*")
    check = "present: {xpath: '//node[@text=$v]'}"
    assert not holds(check, "anything", v="' or '1'='1")
    assert holds(check, "it's", v="it's")


@pytest.mark.parametrize(
    ("template", "message"),
    [("{nmae}", "no parameter 'nmae'. Did you mean name"), ("{name:%B %d}", "no date or time")],
)
def test_a_bad_placeholder_is_reported_with_its_line(holds, template, message):
    with pytest.raises(UsageError, match=f"line 3: .*{message}"):
        holds(f"present: '{template}'", "Ann", name="Ann")


def test_relations_find_an_unlabelled_switch(holds, make):
    screen = make.screen(make.switch("Wi-Fi", True), make.switch("Bluetooth", False, row=1))
    assert holds("present: {class: Switch, same_row: Wi-Fi, checked: true}", screen)
    assert not holds("present: {class: Switch, same_row: Bluetooth, checked: true}", screen)
    assert holds("present: {text: Wi-Fi, inside: {clickable: true}}", screen)
    assert not holds("present: {text: Wi-Fi, inside: {class: Switch}}", screen)
    for steps in ("node[2]/node[2]", "android.widget.TextView[2]/android.widget.Switch[1]"):
        assert holds(f"present: {{xpath: '//{steps}', checked: false}}", screen)


def test_a_tap_counts_for_the_label_of_its_row(compare, make):
    screen = make.screen(make.switch("Wi-Fi", True), make.switch("Bluetooth", False, row=1))
    for point, verdict in (((350, 50), "match"), ((350, 150), "mismatch")):
        episode = make.episode(screen, screen, actions=[point])
        assert compare("- checks: {tap: Wi-Fi}", episode)["verdict"] == verdict
    episode = make.episode(screen, screen, actions=[(50, 50)])
    episode.steps[0].error = "the device refused"
    assert compare("- checks: {tap: Wi-Fi}", episode)["verdict"] == "mismatch"


@pytest.mark.parametrize(
    ("wanted", "found", "expected"),
    [
        ("com.app/.Main", "com.app/com.app.Main", True),
        (".Main", "com.app/com.app.Main", True),
        ("com.app", "com.app/com.app.Main", True),
        ("com.app/com.app.Main", ".Main", True),
        ("com.app/.Main", "com.other/com.app.Main", False),
        ("com.ap", "com.app/com.app.Main", False),
        ("ain", "com.app/com.app.Main", False),
    ],
)
def test_activity(holds, make, wanted, found, expected):
    assert holds(f"activity: {wanted}", make.screen("x", activity=found)) is expected


def test_fuzzy_text_forgives_spelling(holds):
    assert holds("present: {fuzzy: wifi settings}", "Wi\u2011Fi Setting")
    assert not holds("present: {fuzzy: wifi settings}", "Bluetooth settings")
    assert not holds("present: {fuzzy: wifi settings, threshold: 1}", "Wi-Fi Setting")


@pytest.mark.parametrize("method", ["false", pytest.param("true", marks=embeddings)])
@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        ("Turn wifi on", "Turn wifi off"),
        ("Wi-Fi is enabled", "Wi-Fi is disabled"),
        ("Connected", "Not connected"),
        ("Connected", "Disconnected"),
        ("Call 555-1234", "Call 555-1243"),
        ("Remind me in two hours", "Remind me in ten hours"),
        ("Balance 50", "Balance -50"),
    ],
)
def test_opposites_and_other_numbers_never_match(holds, method, wanted, shown):
    check = f"present: {{fuzzy: {wanted}, threshold: 0.01, embeddings: {method}}}"
    assert holds(check, wanted)
    assert not holds(check, shown)


def test_no_number_is_like_another():
    rng = Random(0)
    for _ in range(200):
        one, other = rng.sample(range(10 ** rng.randrange(1, 9)), 2)
        assert text_similarity(f"The total is {one} now", f"The total is {other} now") == 0


@embeddings
def test_embeddings_know_synonyms(holds):
    assert not holds("present: {fuzzy: Delete photo}", "Remove picture")
    assert holds("present: {fuzzy: Delete photo, embeddings: true}", "Remove picture")
    assert not holds("present: {fuzzy: Delete photo, embeddings: true}", "Battery saver")


@pytest.mark.parametrize("method", ["false", pytest.param("true", marks=embeddings)])
def test_whole_screens(holds, make, method):
    labels = ["Internet", "Saved networks", "Data usage", "Add network", "Preferences"]
    check = f"screen: {{like: {[*labels, 'Wi-Fi', 'Wi-Fi: on']}, embeddings: {method}}}"
    assert holds(check, make.screen(*labels, "12:30", make.switch("Wi-Fi", True, row=6)))
    assert not holds(check, make.screen(*labels, make.switch("Wi-Fi", False, row=6)))
    assert not holds(check, make.screen("Alarm", "Timer", "Stopwatch"))


def test_an_icon_is_found_wherever_it_is_and_at_any_size(holds, make, tmp_path):
    def picture(side, shape):
        image = Image.new("RGB", (side, side), "white")
        getattr(ImageDraw.Draw(image), shape)(
            (side / 4, side / 4, side * 0.75, side * 0.75), "blue"
        )
        return image

    def showing(shape):
        shot, data = Image.new("RGB", (400, 800), "white"), io.BytesIO()
        shot.paste(picture(90, shape), (200, 500))
        shot.save(data, "PNG")
        return Screen(make.screen(make.node(box=(200, 500, 290, 590))).roots, "", data.getvalue())

    picture(60, "ellipse").save(tmp_path / "dot.png")
    assert holds("present: {image: dot.png}", showing("ellipse"))
    assert not holds("present: {image: dot.png}", showing("rectangle"))
    assert holds("present: {image: dot.png}", make.screen("no screenshot")) is None


def test_the_selector_to_paste_finds_its_element(holds, make):
    rng = Random(0)
    for _ in range(60):
        words = "x" + "".join(rng.choices("ab{}[]:#,'\"\\ %é😀\u2028\x85&*!-", k=rng.randrange(8)))
        screen = make.screen(make.switch(words, True), make.switch("Other", False, row=1))
        for element in screen.elements:
            selector = selector_text(screen, element)
            assert isinstance(yaml.safe_load(selector), dict)
            assert holds(f"present: {selector}", screen), selector


def test_a_hint_is_found_in_a_dump_that_gives_it_as_the_text(holds, make):
    field = make.node("First name", kind="android.widget.EditText")
    assert holds("present: {hint: First name}", field)
    assert make.screen(field).find(hint="First name").editable
    assert not holds("present: {hint: First name}", make.node("First name"))
    filled = make.node("First name", kind="android.widget.EditText", hint="Company")
    assert not holds("present: {hint: First name}", filled)
