"""The Cvars panel. Only rows that have been on screen get an editor, because a game may have thousands."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTreeWidgetItem, QWidget

from framescope.engine.target.protocol import Reply, Status, Target
from framescope.engine.target.queries import CvarsQuery, CvarView

from ...common.controls import label, recolor_icons, restyle, row, search_field, stack, tool_button, tooltip, tree
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from .editors import EDITORS, Editor, TextEditor
from .presets_bar import PresetsBar, RestartBar

_NAME = Qt.ItemDataRole.UserRole
_ENGINE_GROUPS = ("Engine", "Renderer", "Sound", "Language", "Files", "History", "Debugger")  # collapsed at first
_LAST_GROUPS = ("User", *_ENGINE_GROUPS)  # A game's own cvars come first.
_HELP_LINES = 4


def details(view: CvarView) -> list[str]:
    """Describe a cvar for the user."""
    traits = [view.type, f"default {view.default_text[:80]}"]
    if view.minimum is not None or view.maximum is not None:
        traits.append(" to ".join("any" if end is None else f"{end:g}" for end in (view.minimum, view.maximum)))
    return [view.name, view.help, " · ".join([*traits, *view.flags]), view.origin]


class CvarsPanel(Panel):
    """Lists the cvars by group, each with its editor."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._cvars_arrived)
        self._status = target.status()
        self.views: dict[str, CvarView] = {}
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.editors: dict[str, Editor] = {}
        self._groups: dict[str, QTreeWidgetItem] = {}
        self._has_new_reply = False
        self.search = search_field("Search cvars (F3)")
        self.changed_only = tool_button("changed", "Show only the cvars that you changed", "Changed", checkable=True)
        self.undo = tool_button("undo", "Undo the last change (Ctrl+Z)")
        self.redo = tool_button("redo", "Redo the change (Ctrl+Shift+Z)")
        self.tree = tree()
        self.tree.setColumnCount(2)
        self.tree.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.help = label(tone="dim")
        self.help.setWordWrap(True)
        self.help.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.help.setContentsMargins(8, 6, 8, 4)
        self.help.setFixedHeight(self.fontMetrics().lineSpacing() * _HELP_LINES + 12)
        self.help.setMinimumWidth(260)
        self.help.setText("Point at a cvar to see its help, range and flags.")
        self._row_size = QSize(0, self.search.sizeHint().height() + 4)
        self.presets_bar = PresetsBar(target, self._report)
        self.restart_bar = RestartBar(target)
        top = row(self.search, self.changed_only, self.undo, self.redo)
        stack(self, top, self.tree, self.restart_bar, self.presets_bar, self.help, grows=self.tree)
        self.tree.setMouseTracking(True)
        self.tree.itemEntered.connect(self._show_item_help)
        self.tree.currentItemChanged.connect(self._show_item_help)
        self.search.textChanged.connect(self._filter)
        self.changed_only.toggled.connect(self._filter)
        self.undo.clicked.connect(self._undo)
        self.redo.clicked.connect(self._redo)
        self.tree.verticalScrollBar().valueChanged.connect(self._make_visible_editors)
        self.tree.itemExpanded.connect(self._make_visible_editors)
        self.tree.itemCollapsed.connect(self._make_visible_editors)

    def focusInEvent(self, _: object) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.tree.setColumnWidth(0, min(240, int(event.size().width() * 0.42)))
        self._make_visible_editors()

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        for view in self.views.values():
            self._style_row(view)
        for group in self._groups.values():
            group.setForeground(0, QColor(theme.dim))

    def refresh(self, status: Status) -> None:
        self.undo.setEnabled(status.can_undo)
        self.redo.setEnabled(status.can_redo)
        self._status = status
        if not status.loading:  # The rows stay as they are through a restart.
            self._queries.poll(CvarsQuery())

    def _cvars_arrived(self, views: list[CvarView]) -> None:
        previous = self.views
        self.views = {view.name: view for view in views}
        self.presets_bar.present(self._status)
        self.restart_bar.present([view for view in self.views.values() if view.restart_note])
        needs_filtering = previous.keys() != self.views.keys()
        for name in previous.keys() - self.views.keys():
            self._remove_row(name)
        for name, view in self.views.items():
            before = previous.get(name)
            if before is not view and before != view:  # The identity test is quick, and nearly always enough.
                needs_filtering |= self._update_row(before, view)
        if self._has_new_reply:  # A refused or clamped edit may leave the value, and so its view, as it was.
            self._has_new_reply = False
            for name, editor in self.editors.items():
                editor.present(self.views[name])
        if needs_filtering:
            self._filter()

    def _update_row(self, before: CvarView | None, view: CvarView) -> bool:
        """Add or update a cvar's row. Return whether the rows must be filtered again."""
        if before is not None and _row_definition(before) != _row_definition(view):
            self._remove_row(view.name)
            before = None
        if before is None:
            self._add_row(view)
        elif view.name in self.editors:
            self.editors[view.name].present(view)
        if before is None or before.changed != view.changed:
            self._style_row(view)
            return True
        return False

    def _add_row(self, view: CvarView) -> None:
        if view.group not in self._groups:
            self._add_group(view.group)
        item = QTreeWidgetItem(self._groups[view.group], [view.name.removeprefix(view.group + ".")])
        self.rows[view.name] = item
        item.setData(0, _NAME, view.name)
        item.setSizeHint(0, self._row_size)
        item.setToolTip(0, tooltip(*details(view)))

    def _add_group(self, name: str) -> None:
        """Add a group's heading. The game's groups come first, then User, and then the engine's."""
        if name in _ENGINE_GROUPS:
            position = len(self._groups)
        else:
            position = sum(other not in _LAST_GROUPS for other in self._groups)
        group = QTreeWidgetItem([name])
        group.setFlags(Qt.ItemFlag.ItemIsEnabled)
        group.setForeground(0, QColor(self.theme.dim))
        group.setSizeHint(0, self._row_size)
        font = self.font()
        font.setBold(True)
        group.setFont(0, font)
        self._groups[name] = group
        self.tree.insertTopLevelItem(position, group)
        group.setFirstColumnSpanned(True)
        group.setExpanded(name not in _ENGINE_GROUPS)

    def _remove_row(self, name: str) -> None:
        item = self.rows.pop(name)
        group = item.parent()
        assert group is not None
        self.editors.pop(name, None)
        group.removeChild(item)
        if not group.childCount():
            self.tree.takeTopLevelItem(self.tree.indexOfTopLevelItem(self._groups.pop(group.text(0))))

    def _style_row(self, view: CvarView) -> None:
        self.rows[view.name].setForeground(0, QColor(self.theme.accent if view.changed else self.theme.text))

    def _filter(self) -> None:
        words = self.search.text().lower().split()
        focus: QWidget | None = QApplication.focusWidget()
        visible_groups: set[str] = set()
        for name, view in self.views.items():
            searched = f"{name} {view.group} {view.help}".lower()
            being_edited = name in self.editors and focus is not None and self.editors[name].isAncestorOf(focus)
            passes_changed_filter = view.changed or being_edited or not self.changed_only.isChecked()
            shown = passes_changed_filter and all(word in searched for word in words)
            if self.rows[name].isHidden() == shown:
                self.rows[name].setHidden(not shown)
            if shown:
                visible_groups.add(view.group)
        for name, group in self._groups.items():
            group.setHidden(name not in visible_groups)
            if words or self.changed_only.isChecked():
                group.setExpanded(True)
        self._make_visible_editors()

    def _make_visible_editors(self) -> None:
        self.tree.executeDelayedItemsLayout()
        item = self.tree.itemAt(0, 0)
        while item is not None and self.tree.visualItemRect(item).top() < self.height():
            name = item.data(0, _NAME)
            if name in self.views and name not in self.editors:
                view = self.views[name]
                editor = self.editors[name] = EDITORS.get(view.type, TextEditor)(view, self.target, self._report)
                editor.pointed_at.connect(self._show_cvar_help)
                recolor_icons(editor, self.theme)
                self.tree.setItemWidget(item, 1, editor)
            item = self.tree.itemBelow(item)

    def _show_item_help(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self._show_cvar_help(item.data(0, _NAME))

    def _show_cvar_help(self, cvar: str) -> None:
        if (view := self.views.get(cvar)) is not None:
            name, help_text, traits, origin = details(view)
            where = origin.replace("\\", "/").rpartition("/")[2]
            self._show_help("\n".join(filter(None, (f"{name}  {where}", traits, help_text))), "dim")

    def _report(self, reply: Reply) -> None:
        self._has_new_reply = True
        if not reply.ok:
            self._show_help(reply.error, "bad")
        elif self.help.property("tone") == "bad":
            self._show_help("", "dim")

    def _show_help(self, text: str, tone: str) -> None:
        self.help.setText(text)
        restyle(self.help, "tone", tone)

    def _undo(self) -> None:
        self.target.send("undo", on_reply=self._report)

    def _redo(self) -> None:
        self.target.send("redo", on_reply=self._report)


def _row_definition(view: CvarView) -> tuple[object, ...]:
    """Return what a row is built from. If any of it changes, as when the code is edited, the row is rebuilt."""
    return view.group, view.type, view.choices, view.minimum, view.maximum, view.editable, view.default, view.help
