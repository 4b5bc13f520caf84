"""The game view in its frame, with the widgets that show the keyboard focus, the held keys and the scale."""

import math
import time
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QToolButton, QWidget

from framescope.engine.target.protocol import Status, Target

from ..common.controls import label, restyle, row, stack, tool_button, tooltip
from ..common.panel import Panel
from ..common.theme import Theme, fixed_font, icon
from .game_input import GameInput
from .placement import SCALINGS

if TYPE_CHECKING:
    from .game_view import GameView
    from .pick_tool import PickTool

_MIN_REPAINT_INTERVAL_SECONDS = 0.010  # A game that runs faster than this is not shown at every frame.
_MAX_CHIPS = 6
_CONTROL = Qt.KeyboardModifier.ControlModifier
# The shortcuts of the History, Debug and Panels menus, which the window takes unless the game is running.
_CONTROL_KEYS = [getattr(Qt.Key, f"Key_{name}") for name in (*"1234567FR", "F10", "F11")]
_ALT_KEYS = [getattr(Qt.Key, f"Key_{name}") for name in ("Left", "Home", "End", *"LBITN")]


class Viewport(Panel):
    """Holds the game view, its input and the pick tool. The window's strip lays out its labels and buttons."""

    hints_changed = Signal()  # The keyboard hint, the held keys or the readout may need another width.

    def __init__(self, target: Target, has_gl: bool, actions: Mapping[str, QAction]) -> None:
        super().__init__(target)
        self.view: GameView | None = None
        self.input: GameInput | None = None
        self.pick_tool: PickTool | None = None
        self._painted_at = 0.0
        self._late_repaint = QTimer(self, singleShot=True, interval=round(2 * _MIN_REPAINT_INTERVAL_SECONDS * 1000))
        self._late_repaint.timeout.connect(self._repaint)
        self.readout = label()
        self.readout.setFont(fixed_font())
        self.keyboard = label()
        self.keyboard_icon = label()
        self.is_keyboard_hint_urgent = False
        self.scale = tool_button("", "Choose the game's scale")
        self.scale.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.scale.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scale.addActions([actions[name] for name in SCALINGS])
        self.scale.setText("000% ▾")
        self.scale.setMinimumWidth(self.scale.sizeHint().width())  # So that another scale does not move its neighbours.
        self.scale.setText("▾")
        self.scale.setEnabled(has_gl)
        self.chips: dict[str, QToolButton] = {}
        self.held_keys = QWidget()
        self._chip_row = row(margins=(0, 0, 0, 0), spacing=3)
        self.held_keys.setLayout(self._chip_row)
        self._frame = QFrame()
        self._frame.setObjectName("gameFrame")
        grid = QGridLayout(self._frame)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self._make_view() if has_gl else self._make_notice(), 0, 0)
        if self.view is not None:
            grid.addWidget(self.view.scroll_bars[0], 1, 0)
            grid.addWidget(self.view.scroll_bars[1], 0, 1)
        stack(self, self._frame, grows=self._frame)
        self.setMinimumSize(320, 130)
        self._show_keyboard(False)

    def full_size(self) -> QSize:
        """Return the size at which the viewport has one screen pixel for each of the game's."""
        game_size = self.view.game_size if self.view is not None else None
        border = 2 * self._frame.frameWidth()
        return QSize(*(math.ceil(side / self.devicePixelRatioF()) + border for side in game_size or (0, 0)))

    def show_newest_picture(self) -> None:
        """Show the game's newest picture, unless one was shown a moment ago."""
        now = time.perf_counter()
        if now - self._painted_at < _MIN_REPAINT_INTERVAL_SECONDS:
            # This frame may be the last. The late repaint leaves `_painted_at` alone, or it would delay the next one.
            self._late_repaint.start()
        elif self._repaint():
            self._painted_at = now

    def shut_down(self) -> None:
        """Stop showing pictures, and release the GL context."""
        self._late_repaint.stop()
        if self.view is not None:
            self.view.surface.release_gl()

    def set_latching(self, is_on: bool) -> None:
        """Turn Latch Keys on or off."""
        if self.input is not None:
            self.input.set_latching(is_on)
            self.take_keyboard()

    def set_picking(self, is_on: bool) -> None:
        """Turn the pick tool on or off."""
        if self.pick_tool is not None:
            self.pick_tool.set_on(is_on)

    def take_keyboard(self) -> None:
        """Give the keyboard focus to the game."""
        if self.view is not None:
            self.view.activateWindow()
            self.view.setFocus()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self._show_keyboard(self.view is not None and self.view.hasFocus())
        if self.view is not None:
            self.view.set_backdrop(theme.backdrop)

    def refresh(self, status: Status) -> None:
        restyle(self._frame, "diverged", bool(status.divergence))
        if self.pick_tool is not None:
            self.pick_tool.refresh(status.revision)
        if self.input is None or status.seeking:
            return
        self.input.sync_held_keys(status.held_keys)
        shown = status.held_keys[:_MAX_CHIPS]
        if set(shown) == self.chips.keys():
            return
        for key in [key for key in self.chips if key not in shown]:
            self.chips[key].hide()
            self.chips.pop(key).deleteLater()
        for key in shown:
            if key not in self.chips:
                chip = self.chips[key] = tool_button("", f"{key} is down. Click to release it.", key)
                chip.setProperty("chip", True)
                chip.clicked.connect(partial(self.input.release_by_command, key))
                self._chip_row.addWidget(chip)
                chip.show()
        self.hints_changed.emit()

    def _repaint(self) -> bool:
        self._late_repaint.stop()
        return self.view is not None and self.view.show_newest()

    def _make_view(self) -> QWidget:
        from .game_view import GameView  # It loads GL, which may be what is missing.
        from .pick_tool import PickTool

        self.view = GameView(self.target)
        self.view.placed.connect(self._show_scale)
        self.input = GameInput(self.view, self._frame, self.target, self._is_for_inspector)
        self.input.keyboard_changed.connect(self._show_keyboard)
        self.input.pointer.hold_changed.connect(self._show_pointer_hold)
        self.view.shows_outlines = True
        self.pick_tool = PickTool(self.view, self.target)
        self.pick_tool.readout_changed.connect(self._show_readout)
        return self.view

    def _is_for_inspector(self, event: QKeyEvent) -> bool:
        """Return whether a key is one of the window's shortcuts, and so does not go to the game."""
        is_with_alt = event.key() in _ALT_KEYS and event.modifiers() & Qt.KeyboardModifier.AltModifier
        if is_with_alt or (event.key() in _CONTROL_KEYS and event.modifiers() == _CONTROL):
            status = self.target.status()  # A user who is playing may be holding that modifier for the game.
            return status.state != "running" or status.loop is not None
        if event.key() in (Qt.Key.Key_F10, Qt.Key.Key_F11):
            return self.target.status().stop is not None
        if event.key() == Qt.Key.Key_P and event.modifiers() == _CONTROL | Qt.KeyboardModifier.ShiftModifier:
            return True
        is_quit = event.key() == Qt.Key.Key_Q and event.modifiers() == _CONTROL
        return is_quit or Qt.Key.Key_F2 <= event.key() <= Qt.Key.Key_F9

    def _make_notice(self) -> QWidget:
        notice = label(
            "The game cannot be shown without OpenGL 3.3.\nThe gl row in Subsystems says why there is none.", "dim"
        )
        notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return notice

    def _show_keyboard(self, game_has_keyboard: bool) -> None:
        self.is_keyboard_hint_urgent = False
        self.keyboard.setText("Keys go to the game" if game_has_keyboard else "Click the game to play (F4)")
        self.keyboard_icon.setToolTip(tooltip(self.keyboard.text()))
        restyle(self.keyboard, "tone", "accent" if game_has_keyboard else "dim")
        restyle(self._frame, "keyboard", game_has_keyboard)
        color = self.theme.accent if game_has_keyboard else self.theme.dim
        self.keyboard_icon.setPixmap(icon("keyboard", color).pixmap(16, 16))
        self.hints_changed.emit()

    def _show_pointer_hold(self) -> None:
        assert self.input is not None
        self._show_keyboard(self.view is not None and self.view.hasFocus())
        pointer = self.input.pointer
        if pointer.is_held:
            self.keyboard.setText("The game has the pointer (F5 frees it)")
        elif pointer.is_refused:
            self.keyboard.setText("This desktop does not let the game hold the pointer")
        self.is_keyboard_hint_urgent = pointer.is_held or pointer.is_refused
        self.hints_changed.emit()

    def _show_scale(self) -> None:
        assert self.view is not None
        placed = self.view.placement
        size = self.view.game_size
        self.scale.setText(f"{placed.width / size[0]:.0%} ▾" if placed and size else "▾")

    def _show_readout(self, text: str) -> None:
        has_new_width = len(text) != len(self.readout.text())  # Its font is monospaced.
        self.readout.setText(text)
        if has_new_width:
            self.hints_changed.emit()
