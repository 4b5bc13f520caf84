"""The game's decls, each with its state, and the source of the one that is chosen."""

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
_NOTHING = "This game has no decls. They go in base/def, base/materials, base/sound and base/guis."


class DeclsPanel(Panel):
    """Lists the decls, with those that have problems first, and shows the selected one's source."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._take)
        self._decls: list[DeclView] = []
        self._listed: list[DeclView] = []
        self._chosen: DeclView | None = None
        self.search = search_field("Search decls")
        self.open_file = tool_button("float", "Open the file in your editor. Saving it changes the game.")
        self.reload = tool_button("restart", "Read the decl files again (reloadDecls)")
        self.tree = tree("Decl", "Type", "State", indentation=0)
        for column, characters in ((NAME, 13), (TYPE, 10), (STATE, 9)):
            self.tree.setColumnWidth(column, characters * self.fontMetrics().horizontalAdvance("0"))
        self.tree.setMinimumWidth(self.tree.header().length())
        self.tree.hide()
        self.where = label(tone="dim")
        self.where.setWordWrap(True)
        self.where.setContentsMargins(6, 2, 6, 2)
        self.where.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.source = CodeView(CLexer)
        right = QWidget()
        body = QSplitter()
        stack(right, self.where, self.source, grows=self.source)
        body.addWidget(self.tree)
        body.addWidget(right)
        body.setSizes([460, 540])
        self.search.textChanged.connect(self._present)
        self.tree.currentItemChanged.connect(self._choose)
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

    def _take(self, decls: list[DeclView]) -> None:
        if decls != self._decls:
            self._decls = decls
            self._present()

    def _present(self) -> None:
        words = self.search.text().lower().split()
        scrolled = self.tree.verticalScrollBar().value()
        found = (
            each
            for each in self._decls
            if all(word in f"{each.name} {each.type} {each.state}".lower() for word in words)
        )
        self._listed = sorted(found, key=lambda each: (not each.problems, each.type, each.name))[:MAX_ROWS]
        chosen = self._chosen and (self._chosen.type, self._chosen.name)
        self.tree.blockSignals(True)
        self.tree.clear()
        for decl in self._listed:
            item = QTreeWidgetItem(self.tree, [decl.name, decl.type, decl.state])
            color = "warning" if decl.problems and decl.state != "defaulted" else _STATE_COLORS.get(decl.state, "dim")
            item.setForeground(STATE, QColor(getattr(self.theme, color)))
            item.setToolTip(NAME, tooltip(decl.name, *decl.problems))
            if (decl.type, decl.name) == chosen or self.tree.currentItem() is None:
                self.tree.setCurrentItem(item)
        self.tree.blockSignals(False)
        self.tree.executeDelayedItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)
        self.tree.setVisible(bool(self._decls))  # With no decls, the note that says so gets the whole width.
        self._choose()

    def _choose(self) -> None:
        index = self.tree.currentIndex().row()
        decl = self._chosen = self._listed[index] if 0 <= index < len(self._listed) else None
        self.open_file.setEnabled(decl is not None and os.path.isfile(decl.file))
        restyle(self.where, "tone", "bad" if decl and decl.problems else "dim")
        if decl is None:
            self.where.setText("No decl matches." if self._decls else _NOTHING)
            self.source.show_text("")
            return
        folder = os.path.dirname(os.path.dirname(os.path.dirname(decl.file))) + os.sep
        lines = list(decl.problems)
        if decl.file and decl.state != "defaulted":
            lines.insert(0, f"{decl.file}:{decl.line}")
        self.where.setText("\n".join(lines).replace(folder, "") if decl.file else "\n".join(lines))
        self.where.setToolTip(tooltip(*lines))
        self.source.show_text(decl.source, first_line=max(1, decl.line))

    def _open_file(self) -> None:
        if self._chosen is not None:
            self.where.setText(open_in_editor(self._chosen.file, self._chosen.line) or self.where.text())

    def _reload(self) -> None:
        self.target.send("reloadDecls")
