"""Quick Settings, which a swipe from the top edge pulls over any page."""

from functools import partial

from .dialogs import Popup
from .view import ACCENT, FAINT, INK, PAPER, WIDTH, Style, View
from .widgets import label

_ID = "com.android.systemui:id/"
_TILES = {"wifi": "Wi-Fi", "bluetooth": "Bluetooth", "airplane_mode": "Airplane mode"}


class Brightness(Popup):
    """The brightness slider, in a window of its own."""

    def slide(self, share: float) -> None:
        self.phone.change_setting("system", "screen_brightness", str(1 + round(254 * share)))

    def slider(self, left: int, top: int) -> View:
        view = View("SeekBar", (left, top, 996, 126), id=f"{_ID}slider", on_slide=self.slide)
        view.description = "Display brightness"
        view.progress = self.phone.brightness
        return view

    def render(self) -> View:
        return self.panel(42, 170, 996, [self.slider(0, 0)])


class Shade(Brightness):
    """The slider, and a tile for each radio. A swipe up closes it."""

    def swipe(self, x: int, y: int, to_x: int, to_y: int, milliseconds: int) -> None:
        if y - to_y > 100 + abs(to_x - x):
            self.close()
        else:
            super().swipe(x, y, to_x, to_y, milliseconds)

    def tile(self, position: int, radio: str) -> View:
        on = self.phone.is_on(radio)
        color = PAPER if on else INK
        parts = [
            View("ImageView", (30, 60, 90, 90), style=Style(icon=radio, color=color)),
            label(_TILES[radio], (140, 50, 330, 60), f"{_ID}tile_label", color=color),
            label("On" if on else "Off", (140, 110, 330, 50), size=36, color=color),
        ]
        box = (42 + 510 * (position % 2), 350 + 234 * (position // 2), 486, 210)
        view = View("Switch", box, parts, description=_TILES[radio], checked=on)
        view.on_click = partial(self.phone.flip, radio)
        view.style = Style(fill=ACCENT if on else FAINT, radius=70)
        return view

    def render(self) -> View:
        views = [self.slider(42, 180), *(self.tile(*tile) for tile in enumerate(_TILES))]
        panel = View("FrameLayout", (0, 0, WIDTH, 860), views, id=f"{_ID}quick_settings_panel")
        panel.style = Style(fill=PAPER)
        return panel
