import io
import random

import pytest
from PIL import Image

from pytest_droidagent import Screen
from pytest_droidagent.core import hierarchy
from pytest_droidagent.core.errors import HierarchyError


@pytest.fixture
def xml(fixtures):
    return (fixtures / "screens/form.xml").read_bytes()


def test_elements_are_visible_leaves_and_what_is_described_or_scrolls(xml):
    screen = Screen.from_xml(xml)
    assert [repr(element) for element in screen.elements] == [
        "<TextView '15:34' index=0>",
        "<ScrollView 'form' index=1>",
        "<EditText 'Milk & eggs 😀' index=2>",
        "<TextView 'Pinned' index=3>",
        "<Switch '' index=4>",
        "<FrameLayout 'Save' index=5>",
        "<ImageView '' index=6>",
    ]
    field = screen.find(resource_id="title")
    assert (field.hint, field.editable, field.bounds.center) == ("Title", True, (540, 320))
    assert screen.elements[4].checked
    assert screen.elements[4].parent.clickable
    assert (len(screen.nodes), screen.size, screen.image) == (10, (1080, 2400), None)


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"UI hierchary dumped to: /dev/tty\n", b""), (b"\xef\xbb\xbf", b"\r\nUI hierchary dumped")],
)
def test_text_around_the_tree_is_ignored(xml, before, after):
    assert Screen.from_xml(before + xml + after).same_as(Screen.from_xml(xml))


@pytest.mark.parametrize(
    ("dump", "cause"),
    [
        ("", "it is empty"),
        ("ERROR: could not get idle state.\n", "could not get idle state"),
        ("<hierarchy><node text='a'>", "is cut short"),
        ("<hierarchy><node></hierarchy>", "not well-formed"),
        ("<!DOCTYPE a [<!ENTITY e 'x'>]><hierarchy><node text='&e;'/></hierarchy>", "well-formed"),
        ("<hierarchy>" + "<node>" * 300 + "</node>" * 300 + "</hierarchy>", "256 levels"),
        (" " * (hierarchy.MAX_BYTES + 1), "limit of 8 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_dump_with_no_tree_names_the_cause(dump, cause):
    with pytest.raises(HierarchyError, match=cause):
        Screen.from_xml(dump)


def test_any_text_survives_storing(xml):
    rng, screen = random.Random(1), Screen.from_xml(xml)
    for _ in range(200):
        text = "".join(rng.choices("<>&\"' \n\t]é中😀&#10;a$", k=rng.randrange(12)))
        screen.elements[2].text = text
        assert Screen.from_xml(hierarchy.to_xml(screen.roots)).elements[2].text == text


def test_a_damaged_dump_is_read_or_refused_and_never_crashes(xml):
    rng, refused = random.Random(2), 0
    for _ in range(500):
        start = rng.randrange(len(xml))
        try:
            Screen.from_xml(xml[:start] + rng.randbytes(2) + xml[start + rng.randrange(40) :])
        except HierarchyError:
            refused += 1
    assert 250 < refused <= 500


def test_the_status_bar_is_no_change_but_pixels_below_it_are(xml):
    def shot(xml, dot):
        image = Image.new("RGB", (1080, 2400), "white")
        image.putpixel(dot, (0, 0, 0))
        image.save(png := io.BytesIO(), "PNG", compress_level=1)
        return Screen(hierarchy.parse(xml), screenshot=png.getvalue())

    first = shot(xml, (50, 50))
    assert first.same_as(shot(xml.replace(b"15:34", b"15:35"), (60, 50)))
    assert not first.same_as(shot(xml, (50, 900)))
    assert not first.same_as(shot(xml.replace(b'checked="true"', b""), (50, 50)))


def test_every_real_dump_is_read(captures):
    dumps = [*captures.glob("**/*.xml"), captures / "single-dumps/compose-status-line-first.txt"]
    assert len(dumps) > 20
    for path in dumps:
        screen = Screen.from_xml(path.read_bytes())
        assert any(element.label for element in screen.elements), path
        assert Screen.from_xml(hierarchy.to_xml(screen.roots)).same_as(screen), path


def test_a_real_stack_trace_is_named(captures):
    with pytest.raises(HierarchyError, match=r"holds no tree: java\.io\.FileNotFoundException"):
        Screen.from_xml((captures / "single-dumps/miui-stack-trace-no-xml.txt").read_bytes())
