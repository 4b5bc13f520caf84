"""The Cvars panel: the selected object's numbers, the game's settings and the engine's, each with an editor."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QTreeWidgetItem

from framescope.engine.target.protocol import Reply, Status, Target, counted
from framescope.engine.target.queries import CvarSections, CvarSectionsQuery, CvarView

from ...common.controls import label, restyle, row, search_field, stack, tool_button, with_system_keys
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from .cvar_tree import CvarTree, details
from .presets_bar import PresetsBar, RestartBar

_HELP_LINES = 4


class CvarsPanel(Panel):
    """Lists the cvars by section."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._sections_arrived)
        self._status = target.status()
        self._has_new_reply = False
        self._pointed = ""  # the cvar whose help is shown
        self._hint = ""
        self.search = search_field("Search every number (F3)")
        self.changed_only = tool_button("changed", "Show only the cvars that you changed", "Changed", checkable=True)
        self.undo = tool_button("undo", with_system_keys("Undo the last change (Ctrl+Z)"))
        self.redo = tool_button("redo", with_system_keys("Redo the change (Ctrl+Shift+Z)"))
        self._list = CvarTree(self, target, self._report, self.search.sizeHint().height() + 4)
        self.tree = self._list.widget
        self.views = self._list.views
        self.rows = self._list.rows
        self.editors = self._list.editors
        self.menu = QMenu(self)
        self.help = label(tone="dim")
        self.help.setWordWrap(True)
        self.help.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.help.setContentsMargins(8, 6, 8, 4)
        self.help.setFixedHeight(self.fontMetrics().lineSpacing() * _HELP_LINES + 12)
        self.help.setMinimumWidth(260)
        self.help.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # A long name must not widen it.
        self.presets_bar = PresetsBar(target, self._report)
        self.restart_bar = RestartBar(target, self._report)
        top = row(self.search, self.changed_only, self.undo, self.redo)
        stack(self, top, self.tree, self.restart_bar, self.presets_bar, self.help, grows=self.tree)
        self._list.pointed_at.connect(self._show_cvar_help)
        self.search.textChanged.connect(self._ask)
        self.changed_only.toggled.connect(self._ask)
        self.undo.clicked.connect(partial(self._send, ("undo",)))
        self.redo.clicked.connect(partial(self._send, ("redo",)))
        self.tree.itemDoubleClicked.connect(self._open_source_of)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._show_menu)

    def focusInEvent(self, _: object) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.tree.setColumnWidth(0, min(320, event.size().width() // 2))
        self._list.make_visible_editors()

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self._list.set_theme(theme)

    def refresh(self, status: Status) -> None:
        self.undo.setEnabled(status.can_undo)
        self.redo.setEnabled(status.can_redo)
        self._status = status
        self._ask()

    def _ask(self) -> None:
        if not self._status.loading:  # The rows stay as they are through a restart.
            self._queries.poll(
                CvarSectionsQuery(self.search.text(), self.changed_only.isChecked(), self._list.being_edited)
            )

    def _sections_arrived(self, answer: CvarSections) -> None:
        self.presets_bar.present(self._status)
        self.restart_bar.present(list(answer.noted))
        pointed_before = self.views.get(self._pointed)
        self._list.present(answer.sections)
        if self._has_new_reply:  # A refused or clamped edit may leave the value, and so its view, as it was.
            self._has_new_reply = False
            self._list.show_values_again()
        pointed = self.views.get(self._pointed)
        hint = self._hint_for(answer)
        if hint != self._hint or (pointed_before is not None and pointed is None):
            self._hint = hint
            self._pointed = ""
            self._show_help(hint, "dim")
        elif pointed is not None and pointed_before is not None and pointed.reach != pointed_before.reach:
            self._show_cvar_help(pointed.name)

    def _hint_for(self, answer: CvarSections) -> str:
        """Say where to go from here."""
        if self.search.text().strip():
            if answer.unlisted:
                return f"{answer.unlisted:,} more match. Add a word to narrow the search."
            return "" if answer.sections else "Nothing matches. Names, comments and lines of code are searched."
        if self.changed_only.isChecked():
            return "" if answer.sections else "You have changed nothing yet."
        more = f" Search for the other {counted(answer.unlisted, 'number')}, or drag them in Source."
        first = (
            "Point at a row to see its line."
            if self._status.selected
            else "Click an object in the game to see its numbers."
        )
        return first + (more if answer.unlisted else "")

    def _show_cvar_help(self, cvar: str) -> None:
        if (view := self.views.get(cvar)) is not None:
            self._pointed = cvar
            name, help_text, traits, origin = details(view)
            where = origin.replace("\\", "/").rpartition("/")[2]
            heading = f"{where}  {name.removeprefix(view.group + '.')}" if view.label else f"{name}  {where}"
            lines = heading, " · ".join(filter(None, (traits, view.reach))), help_text
            self._show_help("\n".join(filter(None, lines)), "dim")

    def _show_menu(self, point: QPoint) -> None:
        view = self._list.view_of(self.tree.itemAt(point))
        if view is None:
            return
        menu = self.menu
        menu.clear()
        if view.origin:
            menu.addAction("Show in Source").triggered.connect(partial(self._open_source, view))
        if view.type in ("int", "float") and view.editable:
            menu.addAction("Sweep...").triggered.connect(partial(self._open_compare, view))
        if view.origin and view.changed:
            menu.addAction("Apply from the Start").triggered.connect(partial(self._send, ("applyFromStart", view.name)))
            menu.addAction("Write to Source").triggered.connect(partial(self._send, ("writeSource", view.name)))
        menu.addAction("Copy Name").triggered.connect(partial(_copy, view.name))
        menu.popup(self.tree.viewport().mapToGlobal(point))

    def _open_source_of(self, item: QTreeWidgetItem) -> None:
        if (view := self._list.view_of(item)) is not None and view.origin:
            self._open_source(view)

    def _open_source(self, view: CvarView, _checked: bool = False) -> None:
        file, _, line = view.origin.rpartition(":")
        self.source_requested.emit(file, int(line))

    def _open_compare(self, view: CvarView, _checked: bool = False) -> None:
        self.panel_requested.emit("compare", view.name)

    def _send(self, words: tuple[str, ...], _checked: bool = False) -> None:
        self.target.send(*words, on_reply=self._report)

    def _report(self, reply: Reply) -> None:
        self._has_new_reply = True
        if not reply.ok:
            self._show_help(reply.error, "bad")
        elif self.help.property("tone") == "bad":
            self._show_help("", "dim")

    def _show_help(self, text: str, tone: str) -> None:
        self.help.setText(text)
        restyle(self.help, "tone", tone)


def _copy(text: str, _checked: bool = False) -> None:
    QApplication.clipboard().setText(text)
