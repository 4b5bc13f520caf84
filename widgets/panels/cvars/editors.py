"""An editor for each type of cvar. Showing a new value never disturbs an edit in progress."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QEnterEvent, QFocusEvent, QIcon, QKeyEvent, QMouseEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionSlider,
    QWidget,
)
from shiboken6 import isValid

from framescope.engine.target.protocol import Reply, Target
from framescope.engine.target.queries import CvarView

from ...common.controls import EntryField, restyle, row, tool_button

_SLIDER_STEPS = 500
_DEFAULT_DIGITS = 5


class ValueField(EntryField):
    """A field that commits on Enter or on losing focus, and reverts on Escape. Refused text stays, marked."""

    committed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._current = ""
        self.editingFinished.connect(self._commit)

    def show_text(self, text: str) -> None:
        """Show the cvar's value, unless the user is typing."""
        self._current = text
        if not self.isModified() and text != self.text():
            caret = self.cursorPosition() if self.hasFocus() else 0
            self.setText(text)
            self.setCursorPosition(caret)

    def answered(self, accepted: bool) -> None:
        """Mark the text if it was refused and the field still has the focus."""
        refused = not accepted and self.hasFocus()
        restyle(self, "refused", refused)
        if refused:
            self.setModified(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._revert()
        else:
            super().keyPressEvent(event)
            event.accept()  # Or the list would act on Enter and the arrows too.

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.property("refused"):
            self._revert()

    def _revert(self) -> None:
        self.setModified(False)
        restyle(self, "refused", False)
        self.show_text(self._current)

    def _commit(self) -> None:
        if self.isModified():
            self.setText(self.text())  # It is no longer modified, and Qt's own Undo forgets it.
            self.committed.emit(self.text())


class _Slider(QSlider):
    """A slider whose handle jumps to the pointer."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Move the handle to the press. Qt would move it only by a page."""
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_Slider
        part = QStyle.SubControl.SC_SliderHandle
        handle = self.style().subControlRect(control, option, part, self)
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton:
            if not handle.left() <= point.x() <= handle.right():
                along = point.x() - handle.width() // 2
                span = self.width() - handle.width()
                self.setSliderDown(True)
                self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), along, span))
                self.initStyleOption(option)
                handle = self.style().subControlRect(control, option, part, self)
            point = QPoint(min(max(point.x(), handle.left()), handle.right()), handle.center().y())
        super().mousePressEvent(
            QMouseEvent(event.type(), point, event.globalPosition(), event.button(), event.buttons(), event.modifiers())
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the list must not change what passes under the pointer.


class _ChoiceBox(QComboBox):
    """The drop-down list of a choice."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Editor(QWidget):
    """The base of the editors. It sends a cvar's changes as commands, and has the button that resets it."""

    pointed_at = Signal(str)

    def __init__(self, view: CvarView, target: Target, report: Callable[[Reply], None]) -> None:
        super().__init__()
        self.view = view
        self._target = target
        self._report = report
        self.revert = tool_button("undo", f"Revert to {view.default_text[:200]}")
        self.revert.clicked.connect(self._reset)
        policy = self.revert.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.revert.setSizePolicy(policy)
        controls = self.build()
        for control in controls:
            control.setEnabled(view.editable)
            control.setAccessibleName(view.name)
        self.setLayout(row(*controls, self.revert, margins=(2, 1, 2, 1), spacing=4))
        self.present(view)

    def build(self) -> list[QWidget]:
        """Create and return the widgets for this type of cvar."""
        raise NotImplementedError

    def show_value(self) -> None:
        """Make the widgets show the value in `view`."""
        raise NotImplementedError

    def present(self, view: CvarView) -> None:
        """Show a new view of the cvar."""
        self.view = view
        self.revert.setVisible(view.changed and view.editable)
        self.show_value()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.pointed_at.emit(self.view.name)

    def send(self, text: str, sliding: bool = False) -> None:
        """Set the cvar to TEXT. SLIDING says that a drag is still going on."""
        self._target.send("slide" if sliding else "set", self.view.name, text, on_reply=self.answered)

    def answered(self, reply: Reply) -> None:
        """Report the reply to `send`."""
        self._report(reply)

    def _reset(self) -> None:
        self._target.send("reset", self.view.name, on_reply=self._report)


class TextEditor(Editor):
    """Edits a value as text."""

    def build(self) -> list[QWidget]:
        self.field = ValueField()
        self.field.committed.connect(self.send)
        return [self.field]

    def show_value(self) -> None:
        self.field.show_text(self.view.text)

    def answered(self, reply: Reply) -> None:
        super().answered(reply)
        if isValid(self):  # The row may have been deleted while the command was pending.
            self.field.answered(reply.ok)


class NumberEditor(TextEditor):
    """Edits a number with a slider and a text field."""

    def build(self) -> list[QWidget]:
        super().build()
        self._digits = _DEFAULT_DIGITS
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.slider.valueChanged.connect(self._slider_moved)
        self.slider.sliderReleased.connect(self._released)
        self._low = 0.0
        self._high = -1.0
        self._step = 1.0
        self._is_whole = False  # whether the slider stops only at whole numbers
        self._is_dragging = False
        self._is_waiting = False  # for the reply to the last value sent
        self._has_unsent_value = False
        return [self.slider, self.field]

    def show_value(self) -> None:
        super().show_value()
        if self.slider.isSliderDown():
            return
        # The field and the range only grow, so that they do not jitter, until the value is back at its default.
        at_default = self.view.value == self.view.default
        significant_text = self.view.text if "e" in self.view.text else self.view.text.partition(".")[0] + ".00"
        self._digits = max(_DEFAULT_DIGITS if at_default else self._digits, len(significant_text))
        self.field.setFixedWidth(self.field.fontMetrics().horizontalAdvance("0" * self._digits) + 14)
        self.slider.blockSignals(True)
        is_whole = self.view.type == "int" and isinstance(self.view.value, int)
        if at_default or not self._low <= self.view.value <= self._high or (self._is_whole and not is_whole):
            self._is_whole = is_whole  # A fraction that is typed over a whole number shows that fractions are wanted.
            self._low, self._high = slider_range(self.view)
            span = self._high - self._low
            self._step = 10 ** math.floor(math.log10(span / _SLIDER_STEPS * 5)) if span else 1
            if is_whole:
                self._step = max(1, self._step)
            self.slider.setRange(0, math.ceil(span / self._step))
            self.slider.setPageStep(max(1, self.slider.maximum() // 10))
        self.slider.setValue(round((self.view.value - self._low) / self._step))
        self.slider.blockSignals(False)

    def _slider_text(self) -> str:
        position = self.slider.value()
        if position == self.slider.maximum():
            value = self._high
        elif position == 0:
            value = self._low
        else:
            value = min(self._high, (round(self._low / self._step) + position) * self._step)
        return str(round(value)) if self._is_whole else f"{value:.10g}"

    def _slider_moved(self) -> None:
        self._is_dragging = self.slider.isSliderDown()
        # In a loop, each value is replayed through many frames. Values that the drag passes meanwhile are skipped.
        self._has_unsent_value = self._is_dragging and self._is_waiting
        if not self._has_unsent_value:
            self._is_waiting = True
            self.send(self._slider_text(), sliding=self._is_dragging)

    def answered(self, reply: Reply) -> None:
        super().answered(reply)
        self._is_waiting = False
        if self._has_unsent_value and isValid(self) and self.slider.isSliderDown():
            self._slider_moved()

    def _released(self) -> None:
        if self._is_dragging:
            self._is_dragging = False
            self.send(self._slider_text())


class BoolEditor(Editor):
    """Edits a boolean with a check box."""

    def build(self) -> list[QWidget]:
        self.box = QCheckBox()
        self.box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.box.clicked.connect(self._clicked)
        return [self.box]

    def show_value(self) -> None:
        self.box.setChecked(self.view.value)
        self.box.setText("on" if self.view.value else "off")

    def _clicked(self, checked: bool) -> None:
        self.send(str(int(checked)))


class ChoiceEditor(Editor):
    """Edits a choice with a drop-down list."""

    def build(self) -> list[QWidget]:
        self.list = _ChoiceBox()
        self.list.addItems(self.view.choices)
        self.list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.list.textActivated.connect(self.send)
        return [self.list]

    def show_value(self) -> None:
        if not self.list.view().isVisible():
            self.list.setCurrentText(self.view.text)


class ColorEditor(TextEditor):
    """Edits a colour as text or with a colour dialog."""

    def build(self) -> list[QWidget]:
        self.swatch = tool_button("", "Pick a colour")
        self.swatch.clicked.connect(self._pick)
        self.dialog: QColorDialog | None = None
        return [self.swatch, *super().build()]

    def show_value(self) -> None:
        super().show_value()
        patch = QPixmap(32, 32)
        patch.fill(QColor(*self._channels()))
        self.swatch.setIcon(QIcon(patch))

    def _channels(self) -> tuple[int, ...]:
        value = self.view.value
        return tuple(bytes.fromhex(value[1:]) if isinstance(value, str) else value)

    def _pick(self) -> None:
        if self.dialog is not None and isValid(self.dialog) and self.dialog.isVisible():
            self.dialog.activateWindow()
            return
        self._text_before_dialog = self.view.text
        self.dialog = QColorDialog(self)
        self.dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.dialog.setWindowTitle(self.view.name)
        self.dialog.setOption(QColorDialog.ColorDialogOption.ShowAlphaChannel, len(self._channels()) == 4)
        self.dialog.setCurrentColor(QColor(*self._channels()))
        self.dialog.currentColorChanged.connect(self._previewed)
        self.dialog.colorSelected.connect(self._chosen)
        self.dialog.rejected.connect(self._cancelled)
        self.dialog.show()  # Not modal: the game can be played and paused while a colour is tried.

    def _previewed(self, color: QColor) -> None:
        self.send(_color_text(color), sliding=True)

    def _chosen(self, color: QColor) -> None:
        self.send(_color_text(color))

    def _cancelled(self) -> None:
        self.send(self._text_before_dialog)


EDITORS: dict[str, type[Editor]] = {
    "int": NumberEditor,
    "float": NumberEditor,
    "bool": BoolEditor,
    "choice": ChoiceEditor,
    "color": ColorEditor,
}


def slider_range(view: CvarView) -> tuple[float, float]:
    """Return the slider's limits. Where none is declared, it is a round number near four times the default.

    A typed value can go beyond such a limit.
    """
    limit = min(1e300, max(abs(view.default) * 4, abs(view.value) * 1.5))
    if limit == 0:
        limit = 10 if view.type == "int" else 1
    if 0.25 <= view.default < 1 and 0 <= view.value <= 1:  # A friction, a chance or a volume, most likely.
        limit = 1
    decade = 10.0 ** math.floor(math.log10(max(limit, 1e-300)))
    limit = math.ceil(limit / decade) * decade
    low = -limit if min(view.default, view.value) < 0 else 0
    if view.minimum is not None:
        low = view.minimum
    is_negative = max(view.default, view.value) < 0 and view.minimum is None  # such as the speed of a jump
    high = view.maximum if view.maximum is not None else 0 if is_negative else limit
    return max(low, -1e300), min(high, 1e300)


def _color_text(color: QColor) -> str:
    return f"{color.red()} {color.green()} {color.blue()} {color.alpha()}"
