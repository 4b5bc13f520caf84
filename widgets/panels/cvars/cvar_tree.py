"""The list in the Cvars panel. Only rows that have been on screen get an editor, because there may be hundreds."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTreeWidgetItem

from framescope.engine.target.protocol import Reply, Target
from framescope.engine.target.queries import CvarSection, CvarView

from ...common.controls import recolor_icons, tooltip, tree
from ...common.theme import DARK, Theme
from .editors import EDITORS, Editor, TextEditor

_NAME = Qt.ItemDataRole.UserRole


def details(view: CvarView) -> list[str]:
    """Describe a cvar for the user."""
    traits = [view.type, f"default {view.default_text[:80]}"]
    if view.minimum is not None or view.maximum is not None:
        traits.append(" to ".join("any" if end is None else f"{end:g}" for end in (view.minimum, view.maximum)))
    return [view.name, view.help, " · ".join([*traits, *view.flags]), view.origin]


class CvarTree(QObject):
    """Keeps a tree widget in step with some sections. A row that stays is never rebuilt, as it may be in use."""

    pointed_at = Signal(str)

    def __init__(self, parent: QObject, target: Target, report: Callable[[Reply], None], row_height: int) -> None:
        super().__init__(parent)
        self.views: dict[str, CvarView] = {}
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.editors: dict[str, Editor] = {}
        self._target = target
        self._report = report
        self._theme = DARK
        self._row_size = QSize(0, row_height)
        self._headings: dict[str, QTreeWidgetItem] = {}
        self._sections: dict[str, CvarSection] = {}
        self.widget = widget = tree()
        widget.setColumnCount(2)
        widget.setIndentation(12)
        widget.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        widget.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        widget.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        widget.setMouseTracking(True)
        widget.itemEntered.connect(self._point_at)
        widget.currentItemChanged.connect(self._point_at)
        widget.verticalScrollBar().valueChanged.connect(self.make_visible_editors)
        widget.itemExpanded.connect(self.make_visible_editors)
        widget.itemCollapsed.connect(self.make_visible_editors)

    @property
    def being_edited(self) -> str:
        """The cvar whose editor has the keyboard, or ""."""
        focus = QApplication.focusWidget()
        return next((name for name, editor in self.editors.items() if focus and editor.isAncestorOf(focus)), "")

    def view_of(self, item: QTreeWidgetItem | None) -> CvarView | None:
        return None if item is None else self.views.get(item.data(0, _NAME))

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        for view in self.views.values():
            self._style_row(view)
        for heading in self._headings.values():
            heading.setForeground(0, QColor(theme.dim))

    def present(self, sections: Sequence[CvarSection]) -> None:
        """Show SECTIONS, changing only what differs."""
        wanted = {section.key: section for section in sections}
        if list(wanted.items()) == list(self._sections.items()):
            return
        has_new_top = list(wanted)[:1] != list(self._sections)[:1]
        self._remove_what_has_moved(wanted)
        for position, section in enumerate(sections):
            before = self._sections.get(section.key)
            heading = self._headings.get(section.key) or self._add_heading(section, position)
            for row, view in enumerate(section.views):
                self._present_row(section, row, view)
            if before is None or before.is_folded != section.is_folded:
                self.widget.blockSignals(True)  # Editors are made once, at the end.
                heading.setExpanded(not section.is_folded)
                self.widget.blockSignals(False)
        self._sections = wanted
        if has_new_top:
            self.widget.scrollToTop()
        self.make_visible_editors()

    def show_values_again(self) -> None:
        for name, editor in self.editors.items():
            editor.present(self.views[name])

    def make_visible_editors(self) -> None:
        widget = self.widget
        widget.executeDelayedItemsLayout()
        item = widget.itemAt(0, 0)
        while item is not None and widget.visualItemRect(item).top() < widget.height():
            view = self.view_of(item)
            if view is not None and view.name not in self.editors:
                editor = self.editors[view.name] = EDITORS.get(view.type, TextEditor)(view, self._target, self._report)
                editor.pointed_at.connect(self.pointed_at)
                recolor_icons(editor, self._theme)
                widget.setItemWidget(item, 1, editor)
            item = widget.itemBelow(item)

    def _remove_what_has_moved(self, wanted: dict[str, CvarSection]) -> None:
        """Remove the headings and rows that are gone, are out of order, or must be built again."""
        staying = _in_same_order(list(self._sections), list(wanted))
        for key, old in list(self._sections.items()):
            new_views = wanted[key].views if key in staying else ()
            kept = _in_same_order(list(map(_row_definition, old.views)), list(map(_row_definition, new_views)))
            for view in reversed(old.views):
                if _row_definition(view) not in kept:
                    self.editors.pop(view.name, None)
                    del self.views[view.name]
                    self._headings[key].removeChild(self.rows.pop(view.name))
            if key not in staying:
                self.widget.takeTopLevelItem(self.widget.indexOfTopLevelItem(self._headings.pop(key)))
                del self._sections[key]

    def _add_heading(self, section: CvarSection, position: int) -> QTreeWidgetItem:
        heading = self._headings[section.key] = QTreeWidgetItem([section.title])
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        heading.setForeground(0, QColor(self._theme.dim))
        heading.setSizeHint(0, self._row_size)
        font = self.widget.font()
        font.setBold(True)
        heading.setFont(0, font)
        self.widget.insertTopLevelItem(position, heading)
        heading.setFirstColumnSpanned(True)
        return heading

    def _present_row(self, section: CvarSection, position: int, view: CvarView) -> None:
        before = self.views.get(view.name)
        self.views[view.name] = view
        if before is None:
            item = self.rows[view.name] = QTreeWidgetItem([_row_text(view, section.prefix)])
            item.setData(0, _NAME, view.name)
            item.setSizeHint(0, self._row_size)
            item.setToolTip(0, tooltip(*details(view)))
            self._headings[section.key].insertChild(position, item)
        elif before != view and view.name in self.editors:
            self.editors[view.name].present(view)
        if before is None or before.changed != view.changed:
            self._style_row(view)

    def _style_row(self, view: CvarView) -> None:
        self.rows[view.name].setForeground(0, QColor(self._theme.accent if view.changed else self._theme.text))

    def _point_at(self, item: QTreeWidgetItem | None) -> None:
        if (view := self.view_of(item)) is not None:
            self.pointed_at.emit(view.name)


def _row_text(view: CvarView, prefix: str) -> str:
    """Return a cvar's label, or else its name without what the heading says or without its module."""
    if view.label:
        return view.label.removeprefix(prefix)
    if view.name.startswith(prefix) and prefix:
        return view.name.removeprefix(prefix)
    *owners, name = view.name.split(".")
    return f"{owners[-1]}.{name}".removeprefix(prefix) if view.origin and owners[-1][:1].isupper() else name


def _row_definition(view: CvarView) -> tuple[object, ...]:
    """Return what a row is built from. If any of it changes, as when the code is edited, the row is rebuilt."""
    return view.name, view.type, view.choices, view.minimum, view.maximum, view.editable, view.default, view.help


def _in_same_order(old: Sequence[object], new: Sequence[object]) -> set[object]:
    """Return items that OLD and NEW both have, in the same order."""
    positions = {item: position for position, item in enumerate(new)}
    kept = set()
    last = -1
    for item in old:
        if positions.get(item, -1) > last:
            last = positions[item]
            kept.add(item)
    return kept
