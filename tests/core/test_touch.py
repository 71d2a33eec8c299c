"""The ways to say which control was tapped, on one screen where they differ."""

from pytest_droidagent import Screen
from pytest_droidagent.core import touch

SCREEN = Screen.from_xml("""
<hierarchy>
  <node resource-id="a:id/page" bounds="[0,0][400,800]" clickable="true">
    <node resource-id="a:id/row" bounds="[0,100][400,200]" clickable="true">
      <node text="Wi-Fi" bounds="[0,100][200,200]"/>
      <node resource-id="a:id/toggle" bounds="[300,100][400,200]" clickable="true"/>
    </node>
    <node text="Note" bounds="[0,300][400,400]"/>
  </node>
</hierarchy>
""")
PAGE, ROW, LABEL, TOGGLE, NOTE = SCREEN.nodes


def test_a_row_takes_the_touch_on_its_label():
    point = (50, 150)
    assert touch.touched_control(SCREEN, point) is ROW
    assert touch.aimed_control(SCREEN, point) is ROW
    assert touch.touched_label(SCREEN, point) == "Wi-Fi"
    assert touch.touched_name(SCREEN, point) == "Wi-Fi"


def test_a_whole_page_can_take_a_touch_but_is_never_aimed_at():
    assert touch.touched_control(SCREEN, (50, 350)) is PAGE
    assert touch.aimed_control(SCREEN, (50, 350)) is NOTE


def test_a_control_with_no_label_is_named_for_its_id():
    assert touch.touched_label(SCREEN, (350, 150)) == ""
    assert touch.touched_name(SCREEN, (350, 150)) == "toggle"


def test_a_touch_reaches_the_label_of_its_row_unless_another_control_takes_it():
    assert touch.touch_reaches((250, 150), LABEL)
    assert not touch.touch_reaches((350, 150), LABEL)
    assert touch.touch_reaches((350, 150), TOGGLE)
