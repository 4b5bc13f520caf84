"""Turns what the user does on the game view into input commands."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QInputMethodEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import MODIFIERS, Reply, Source, Target

from .pointer import Pointer
from .qt_keys import KeyReader, Press

if TYPE_CHECKING:
    from .game_view import GameView

_Type = QEvent.Type
_BUTTONS = {
    Qt.MouseButton.LeftButton: "mouse1",
    Qt.MouseButton.RightButton: "mouse2",
    Qt.MouseButton.MiddleButton: "mouse3",
    Qt.MouseButton.BackButton: "mouse4",
    Qt.MouseButton.ForwardButton: "mouse5",
}
_SHORTCUT_MODIFIERS = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier
_WHEEL_NOTCH = 120
_RELEASE_DELAY_MS = 8


class GameInput(QObject):
    """Filters the game view's events, and sends them as commands. It tracks which keys are held or latched."""

    keyboard_changed = Signal(bool)

    def __init__(
        self, view: "GameView", border: QWidget, target: Target, is_for_window: Callable[[QKeyEvent], bool]
    ) -> None:
        """BORDER is filtered too: on a scaled screen, Qt rounds a click on the view's last pixel onto it."""
        super().__init__(view)
        self._is_for_window = is_for_window
        self._view = view
        self._target = target
        self._capabilities = target.status().capabilities
        self._keys = KeyReader()
        self._last_presses: dict[str, Press] = {}
        self._latching = False
        self._latched: set[str] = set()
        self._held: dict[int, str] = {}  # By physical key, since Shift may change its name before it comes up.
        self._modifiers: dict[int, str] = {}  # the modifiers that are physically down, whether latched or not
        # X11 repeats a key as a release and a press. A busy Qt may report that release as a real one,
        # so the release of a repeating key is delayed, in case a press follows.
        self._repeating = 0
        self._delayed_release = QTimer(self, singleShot=True, interval=_RELEASE_DELAY_MS)
        self._delayed_release.timeout.connect(self._release_repeating)
        self._buttons: set[str] = set()
        self._hovering = False
        self._is_focus_click = False
        self._pending_commands = 0
        self._wheel_remainder = QPoint()
        self.pointer = Pointer(view, target, self._send)
        view.display_updated.connect(self._apply_display)
        view.installEventFilter(self)
        border.installEventFilter(self)

    def set_latching(self, latching: bool) -> None:
        """Turn latching on or off. While it is on, a key goes down at one press and up at the next.

        Keys that are down when it is turned on become latched.
        """
        self._latching = latching
        if latching:
            self._latched = set(self._held.values())
            self._held = {}
        else:
            for key in sorted(self._latched):
                self.release(key)

    def release(self, key: str) -> None:
        """Release KEY, as if the user had let go of it."""
        self._latched.discard(key)
        self._send("key", key, "up")

    def release_by_command(self, key: str) -> None:
        """Release KEY as a deliberate command. In the past that starts a new future, which `release` does not."""
        self._latched.discard(key)
        self._target.send("key", key, "up")

    def sync_held_keys(self, down: tuple[str, ...]) -> None:
        """Press again the keys that the user still holds, if a command or a restart has released them."""
        if not self._pending_commands:
            self._latched &= set(down)
            for key in set(self._held.values()) - set(down):
                self._send("key", *self._last_presses[key].words())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QMouseEvent):
            offset = QPoint() if watched is self._view else self._view.pos()
            self._mouse(event, event.position() - offset)
            return True
        if watched is not self._view:
            return False
        if isinstance(event, QKeyEvent):
            return self._key(event)
        if isinstance(event, QInputMethodEvent) and event.commitString():
            self._send("text", event.commitString())
            return True
        if isinstance(event, QWheelEvent):
            self._wheel(event)
            return True
        if kind == _Type.Leave:
            self._hover(False)
            self.pointer.left_view()
        elif isinstance(event, QFocusEvent) and kind in (_Type.FocusIn, _Type.FocusOut):
            # In the past, the click that gives the game the keyboard must not replace the future.
            status = self._target.status()
            is_by_click = event.reason() == Qt.FocusReason.MouseFocusReason
            self._is_focus_click = kind == _Type.FocusIn and is_by_click and status.frame < status.newest
            self._release_physical()  # Their release events would go to another widget.
            self.pointer.apply_requests()
            self.keyboard_changed.emit(kind == _Type.FocusIn)
        return False

    def _key(self, event: QKeyEvent) -> bool:
        if event.type() == _Type.ShortcutOverride:
            event.setAccepted(not self._is_for_window(event))
            # A user who presses F5 may be holding Ctrl for the game.
            if not event.isAccepted() and event.modifiers() & _SHORTCUT_MODIFIERS and not _is_function_key(event):
                self._cancel_modifiers()
            return True
        physical = self._keys.identify(event)
        if event.type() == _Type.KeyRelease:
            self._modifiers.pop(physical, None)
            if event.isAutoRepeat() or physical not in self._held:
                return True
            if physical == self._repeating:
                self._delayed_release.start()
            else:
                self._send("key", self._held.pop(physical), "up")
        elif self._is_for_window(event):
            pass
        elif event.isAutoRepeat() or (physical == self._repeating and self._delayed_release.isActive()):
            self._repeat(physical, event.text())
        else:
            press = self._keys.read(event, edits_text=self._view.display.console is not None)
            if press is not None:
                self._press(physical, press)
        return True

    def _press(self, physical: int, press: Press) -> None:
        name = press.name
        if name in self._latched:
            self.release(name)
            return
        if self._latching:
            self._latched.add(name)
        else:
            self._held[physical] = name
        if name in MODIFIERS:
            self._modifiers[physical] = name
        self._last_presses[name] = press
        self._send("key", *press.words())

    def _cancel_modifiers(self) -> None:
        """Release the modifier keys, which have turned out to be part of a shortcut."""
        while self._modifiers:
            physical, name = self._modifiers.popitem()
            self._held.pop(physical, None)
            self._latched.discard(name)
            self._send("key", name, "cancel")

    def _repeat(self, physical: int, text: str) -> None:
        if physical != self._repeating and self._delayed_release.isActive():
            self._release_repeating()
        self._delayed_release.stop()
        self._repeating = physical
        status = self._target.status()
        is_typing = self._view.display.console is not None
        if physical not in self._held or not (status.state == "running" or is_typing):
            return
        if not status.capabilities.reads_own_events or is_typing:
            self._send("key", self._held[physical], "repeat", text)
        elif text.isprintable() and text:  # pygame repeats keys at a rate of its own.
            self._send("text", text)

    def _release_repeating(self) -> None:
        if self._repeating in self._held:
            self._send("key", self._held.pop(self._repeating), "up")
        self._repeating = 0

    def _mouse(self, event: QMouseEvent, position: QPointF) -> None:
        is_consumed = self.pointer.consumes(position, event.type() == _Type.MouseMove)
        found = self._view.pixel_at(position)
        if found is None:
            return
        (x, y), inside = found
        inside = inside or self.pointer.is_held
        self._hover(inside or bool(self._buttons))  # A press captures the mouse until its release.
        if self._hovering and not is_consumed:
            self._send("mouse", str(x), str(y))
        button = None if self._is_focus_click else _BUTTONS.get(event.button())
        if event.type() != _Type.MouseMove:
            self._is_focus_click = False
        if event.type() == _Type.MouseButtonRelease and button in self._buttons:
            self._buttons.remove(button)
            self._send("key", button, "up")
            self._hover(inside or bool(self._buttons))
        elif event.type() != _Type.MouseButtonRelease and button is not None and self._hovering:
            self._buttons.add(button)
            self._send("key", button, "down")

    def _wheel(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if event.modifiers() & Qt.KeyboardModifier.AltModifier and QGuiApplication.platformName() == "xcb":
            turn = turn.transposed()  # Qt has swapped the two wheels, which SDL does not.
        self._wheel_remainder += turn
        left, away = (int(angle / _WHEEL_NOTCH) for angle in (self._wheel_remainder.x(), self._wheel_remainder.y()))
        self._wheel_remainder -= QPoint(left, away) * _WHEEL_NOTCH
        if left or away:
            self._send("wheel", str(away), str(-left))

    def _apply_display(self) -> None:
        self.pointer.apply_requests()
        # An input method may swallow keys, so a native game has one only while the console is open.
        takes_text = self._view.display.console is not None or self._capabilities.reads_own_events
        if takes_text != self._view.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled):
            self._view.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, takes_text)

    def _hover(self, hovering: bool) -> None:
        if hovering != self._hovering:
            self._hovering = hovering
            self._send("hover", str(hovering))

    def _release_physical(self) -> None:
        for key in (*self._held.values(), *sorted(self._buttons)):
            self._send("key", key, "up")
        self._held.clear()
        self._modifiers.clear()
        self._buttons.clear()

    def _send(self, *words: str) -> None:
        self._pending_commands += 1
        self._target.send(*words, source=Source.VIEWPORT, on_reply=self._answered)

    def _answered(self, _: Reply) -> None:
        self._pending_commands -= 1


def _is_function_key(event: QKeyEvent) -> bool:
    return Qt.Key.Key_F1 <= event.key() <= Qt.Key.Key_F12
