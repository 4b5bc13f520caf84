"""The row between the game and the timeline, which holds the hints and the buttons of both."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from framescope.widgets.common.controls import action_button, hide_to_fit, row
from framescope.widgets.timeline.timeline import Timeline
from framescope.widgets.viewport.viewport import Viewport

_LABELLED = "futures", "bookmark", "latch", "compare", "loop", "pick"  # in the order that they lose their texts
_MAX_BUTTONS_SHARE = 0.5  # of the width
_OPTIONAL = "latch", "scale", "compare", "bookmark", "rects", "velocities"  # The menus have these too.
_MIN_HINTS_WIDTH = 220
_SPACING = 6


class Strip(QWidget):
    """Shows as many hints as fit on the left, and the buttons on the right.

    The buttons depend only on the width, so that a new hint never moves one from under the pointer.
    """

    def __init__(self, viewport: Viewport, timeline: Timeline, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._viewport = viewport
        self._timeline = timeline
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        game_buttons = {name: action_button(actions[name]) for name in ("latch", "pick", "rects", "velocities")}
        history_buttons = {name: action_button(actions[name]) for name in ("loop", "compare", "bookmark")}
        self.buttons = {**game_buttons, "scale": viewport.scale, **history_buttons}
        self.buttons |= {"futures": timeline.futures, "fit": timeline.fit}
        for name in ("rects", "velocities"):
            self.buttons[name].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self._labelled = [self.buttons[name] for name in _LABELLED]
        self._buttons_row = row(*self.buttons.values(), margins=(0, 0, 0, 0), spacing=2)
        self._hints = QWidget()
        self._hints.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._fixed_hints = [viewport.keyboard_icon, viewport.held_keys, timeline.progress, timeline.cancel]
        self._hints.setLayout(
            row(
                viewport.keyboard_icon,
                viewport.keyboard,
                viewport.held_keys,
                timeline.note,
                None,
                timeline.progress,
                timeline.cancel,
                viewport.readout,
                margins=(0, 0, 0, 0),
                spacing=_SPACING,
            )
        )
        for text in (viewport.keyboard, timeline.note, viewport.readout):
            text.setMinimumWidth(1)
        layout = row(self._hints, margins=(8, 1, 6, 1))
        layout.setStretch(0, 1)
        layout.addLayout(self._buttons_row)
        self.setLayout(layout)
        viewport.hints_changed.connect(self._fit_hints)
        timeline.hints_changed.connect(self._fit_hints)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()
        self._fit_hints()

    def _fit_buttons(self) -> None:
        """Leave room for the hints, by taking the texts off buttons and then by hiding some."""
        optional: list[list[QWidget]] = [[self.buttons[name]] for name in _OPTIONAL]
        for button in self.buttons.values():
            button.show()
        for button in self._labelled:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for button in self._labelled:
            self._buttons_row.invalidate()
            if self._buttons_row.sizeHint().width() <= self.width() * _MAX_BUTTONS_SHARE:
                break
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        hide_to_fit(self._buttons_row, self.width() - _MIN_HINTS_WIDTH, optional)
        layout = self.layout()
        assert layout is not None
        layout.activate()

    def _fit_hints(self) -> None:
        """Show the most urgent hint, elided if need be, and then each of the others that fits whole."""
        viewport = self._viewport
        timeline = self._timeline
        if timeline.is_note_urgent and not viewport.is_keyboard_hint_urgent:
            by_urgency = [viewport.readout, timeline.note, viewport.keyboard]
        else:
            by_urgency = [viewport.readout, viewport.keyboard, timeline.note]
        room = self._hints.width() - sum(_width_of(widget) for widget in self._fixed_hints if not widget.isHidden())
        is_first = True
        for hint in by_urgency:
            if hint is timeline.note:
                timeline.shorten_note_to(room - _SPACING)
            is_shown = bool(hint.text()) and (is_first or _width_of(hint) <= room)
            hint.setVisible(is_shown)
            if is_shown:
                room -= _width_of(hint)
                is_first = False


def _width_of(widget: QWidget) -> int:
    """Return the room that WIDGET needs in the row."""
    return min(widget.sizeHint().width(), widget.maximumWidth()) + _SPACING
