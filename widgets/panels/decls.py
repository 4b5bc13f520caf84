"""The Decls panel, which lists the game's decls and shows the selected one's source."""

import os

from pygments.lexers.c_cpp import CLexer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy, QSplitter, QTreeWidgetItem, QWidget

from framescope.engine.target.protocol import Status, Target
from framescope.engine.target.queries import DeclsQuery, DeclView

from ..common.code_view import CodeView
from ..common.controls import MAX_ROWS, label, restyle, row, search_field, stack, tool_button, tooltip, tree
from ..common.external_editor import open_in_editor
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme

NAME, TYPE, STATE = range(3)

_STATE_COLORS = {"parsed": "good", "unparsed": "dim", "defaulted": "bad"}
_NO_DECLS = "This game has no decls. They go in base/def, base/materials, base/sound and base/guis."


class DeclsPanel(Panel):
    """Lists the decls, with those that have problems first, and shows the selected one's source."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._decls_arrived)
        self._decls: list[DeclView] = []
        self._listed: list[DeclView] = []
        self._selected: DeclView | None = None
        self.search = search_field("Search decls")
        self.open_file = tool_button("float", "Open the file in your editor. The game reloads it when you save.")
        self.reload = tool_button("restart", "Read the decl files again (reloadDecls)")
        self.tree = tree("Decl", "Type", "State", indentation=0)
        for column, characters in ((NAME, 13), (TYPE, 10), (STATE, 9)):
            self.tree.setColumnWidth(column, characters * self.fontMetrics().horizontalAdvance("0"))
        self.tree.setMinimumWidth(self.tree.header().length())
        self.tree.hide()
        self.location = label(tone="dim")
        self.location.setWordWrap(True)
        self.location.setContentsMargins(6, 2, 6, 2)
        self.location.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.source = CodeView(CLexer)
        right = QWidget()
        body = QSplitter()
        stack(right, self.location, self.source, grows=self.source)
        body.addWidget(self.tree)
        body.addWidget(right)
        body.setSizes([460, 540])
        self.search.textChanged.connect(self._present)
        self.tree.currentItemChanged.connect(self._show_selected)
        self.open_file.clicked.connect(self._open_file)
        self.reload.clicked.connect(self._reload)
        self.setFocusProxy(self.search)
        stack(self, row(self.search, self.open_file, self.reload), body, grows=body)

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.source.set_theme(theme)
        self._present()

    def refresh(self, status: Status) -> None:
        self._queries.poll(DeclsQuery())

    def _decls_arrived(self, decls: list[DeclView]) -> None:
        if decls != self._decls:
            self._decls = decls
            self._present()

    def _present(self) -> None:
        words = self.search.text().lower().split()
        scrolled = self.tree.verticalScrollBar().value()
        found = (
            decl
            for decl in self._decls
            if all(word in f"{decl.name} {decl.type} {decl.state}".lower() for word in words)
        )
        self._listed = sorted(found, key=lambda decl: (not decl.problems, decl.type, decl.name))[:MAX_ROWS]
        selected_key = self._selected and (self._selected.type, self._selected.name)
        self.tree.blockSignals(True)
        self.tree.clear()
        for decl in self._listed:
            item = QTreeWidgetItem(self.tree, [decl.name, decl.type, decl.state])
            color = "warning" if decl.problems and decl.state != "defaulted" else _STATE_COLORS.get(decl.state, "dim")
            item.setForeground(STATE, QColor(getattr(self.theme, color)))
            item.setToolTip(NAME, tooltip(decl.name, *decl.problems))
            if (decl.type, decl.name) == selected_key or self.tree.currentItem() is None:
                self.tree.setCurrentItem(item)
        self.tree.blockSignals(False)
        self.tree.executeDelayedItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)
        self.tree.setVisible(bool(self._decls))  # With no decls, the note that says so gets the whole width.
        self._show_selected()

    def _show_selected(self) -> None:
        index = self.tree.currentIndex().row()
        decl = self._selected = self._listed[index] if 0 <= index < len(self._listed) else None
        self.open_file.setEnabled(decl is not None and os.path.isfile(decl.file))
        restyle(self.location, "tone", "bad" if decl and decl.problems else "dim")
        if decl is None:
            self.location.setText("No decl matches." if self._decls else _NO_DECLS)
            self.source.show_text("")
            return
        folder = os.path.dirname(os.path.dirname(os.path.dirname(decl.file))) + os.sep
        lines = list(decl.problems)
        if decl.file and decl.state != "defaulted":
            lines.insert(0, f"{decl.file}:{decl.line}")
        self.location.setText("\n".join(lines).replace(folder, "") if decl.file else "\n".join(lines))
        self.location.setToolTip(tooltip(*lines))
        self.source.show_text(decl.source, first_line=max(1, decl.line))

    def _open_file(self) -> None:
        if self._selected is not None:
            self.location.setText(open_in_editor(self._selected.file, self._selected.line) or self.location.text())

    def _reload(self) -> None:
        self.target.send("reloadDecls")
