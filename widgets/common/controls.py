"""Small pieces that the panels share. A game's text goes through these, so that Qt never reads it as markup."""

import html
import sys
from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QHelpEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QToolButton,
    QToolTip,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from .theme import Theme, icon

MAX_ROWS = 2000  # A list shows at most this many, and its search finds the others.


class EntryField(QLineEdit):
    """A text field that leaves Undo and Redo to the window, for the cvars, until something is typed in it."""

    def __init__(self) -> None:
        super().__init__()
        self.setMaxLength(1 << 20)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and not self.isModified():
            assert isinstance(event, QKeyEvent)
            if event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo):
                event.ignore()
                return True
        return super().event(event)


class _ElidingLabel(QLabel):
    """A label that elides a line that does not fit, so that 76% never reads as 7. Its tooltip has the full text."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._is_cut():
            super().paintEvent(event)
            return
        with QPainter(self) as painter:
            self.drawFrame(painter)
            painter.setPen(self.palette().color(self.foregroundRole()))
            area = self.contentsRect()
            elided = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, self.alignment(), elided)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._is_cut() and not self.toolTip():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def _is_cut(self) -> bool:
        is_one_line = not self.wordWrap() and "\n" not in self.text()
        return is_one_line and self.fontMetrics().horizontalAdvance(self.text()) > self.contentsRect().width()


def label(text: str = "", tone: str = "") -> QLabel:
    """Return a plain-text label. TONE names one of the theme's colours."""
    widget = _ElidingLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("tone", tone)
    return widget


def with_system_keys(text: str) -> str:
    """Return TEXT with the modifiers named as on this system. On macOS, Qt's Ctrl is the Command key."""
    return text.replace("Ctrl", "Cmd").replace("Alt+", "Option+") if sys.platform == "darwin" else text


def tooltip(*lines: str) -> str:
    """Return LINES as escaped markup for a tooltip. Given plain text, Qt would guess whether it is markup."""
    return "".join(f"<div style='white-space: pre-wrap'>{html.escape(line)}</div>" for line in lines if line)


def menu_text(text: str) -> str:
    """Escape TEXT for a menu or a button, where Qt takes & for a mnemonic and a tab for the start of a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def tool_button(icon_name: str, tip: str, text: str = "", checkable: bool = False) -> QToolButton:
    """Return a tool button with a themed icon, a tooltip and an optional text."""
    button = QToolButton()
    button.setProperty("iconName", icon_name)
    button.setText(text)
    button.setToolTip(tooltip(tip))
    button.setAccessibleName(text or tip)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keyboard where it was.
    if text and icon_name:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def action_button(action: QAction) -> QToolButton:
    """Return a tool button that triggers ACTION."""
    button = QToolButton()
    button.setDefaultAction(action)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button


def hide_to_fit(layout: QBoxLayout, width: int, optional: list[list[QWidget]]) -> None:
    """Hide as few of the OPTIONAL groups of widgets, from the last, as it takes for LAYOUT to fit in WIDTH."""
    for group in optional:
        for widget in group:
            widget.show()
    for group in reversed(optional):
        layout.invalidate()
        if layout.sizeHint().width() <= width:
            return
        for widget in group:
            widget.hide()


def search_field(placeholder: str) -> QLineEdit:
    """Return a text field for filtering a list."""
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    field.setAccessibleName(placeholder)
    field.setClearButtonEnabled(True)
    field.addAction(QAction(field), QLineEdit.ActionPosition.LeadingPosition)
    field.actions()[-1].setProperty("iconName", "search")
    return field


def tree(*headings: str, indentation: int = 12) -> QTreeWidget:
    """Return a tree widget with these column headings. With none, it has no header."""
    widget = QTreeWidget()
    widget.setHeaderLabels(headings)
    widget.setHeaderHidden(not headings)
    widget.setUniformRowHeights(True)
    widget.setIndentation(indentation)
    return widget


def recolor_icons(widget: QWidget, theme: Theme) -> None:
    """Give every button and action under WIDGET its icon in the theme's colour."""
    holders: list[QToolButton | QAction] = [*widget.findChildren(QToolButton), *widget.findChildren(QAction)]
    for holder in holders:
        if name := holder.property("iconName"):
            holder.setIcon(icon(name, theme.text))


def row(*items: QWidget | None, margins: tuple[int, int, int, int] = (6, 5, 6, 5), spacing: int = 5) -> QHBoxLayout:
    """Return a horizontal layout of ITEMS, in which None stands for stretch."""
    layout = QHBoxLayout()
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        else:
            layout.addWidget(item)
    return layout


def stack(parent: QWidget, *items: QWidget | QBoxLayout, grows: QWidget) -> None:
    """Lay ITEMS out from top to bottom in PARENT. GROWS takes the spare height."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item, stretch=1 if item is grows else 0)
        else:
            layout.addLayout(item)


def ask_where_to_save(
    parent: QWidget, title: str, name_filter: str, name: str, on_chosen: Callable[[str], None]
) -> None:
    """Open a save dialog without blocking, and call ON_CHOSEN with the path."""
    dialog = QFileDialog(parent, title, filter=name_filter)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(name.rpartition(".")[2])
    dialog.selectFile(name)
    dialog.fileSelected.connect(on_chosen)
    dialog.open()
