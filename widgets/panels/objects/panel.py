"""The game's objects: a tree with a search, and under it the chosen one's picture and what can be done with it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from framescope.engine.debugger.queries import DescribeQuery, ObjectRow, SearchQuery, SearchResult
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import label, restyle, row, search_field, stack, tool_button
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from .tree import ObjectTree, picture_of

_PREVIEW = 96
_MAX_FOUND = 100
_HINT = "Double-click a value to change it. Amber ones changed in the last frame."


class ObjectsPanel(Panel):
    """Shows the object tree, a search field, and the selected object's picture and actions."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._selected = self._picked = ""
        self._revision = self._resting_revision = 0
        self._searcher = QueryClient(self, target, self._found, self._search_failed)
        self._describer = QueryClient(self, target, self._described)
        self.search = search_field("Search by name, type or text")
        self.tree = ObjectTree(target, marks_changes=True)
        self.preview = label()
        self.note = label(_HINT, "dim")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW, _PREVIEW)
        self.preview.hide()
        self.note.setWordWrap(True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.note.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        self.buttons = {
            "watch": tool_button("watch", "Plot it under the timeline, for the past too", "Watch"),
            "trail": tool_button("trail", "Draw where it has been", "Trail"),
            "lastChange": tool_button("search", "When did it last change?", "Last Change"),
        }
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self.tree.act, name))
        about = row(self.preview, self.note, margins=(8, 2, 6, 2))
        about.setStretch(1, 1)
        stack(
            self,
            row(self.search),
            self.tree,
            row(*self.buttons.values(), None, margins=(4, 2, 4, 0)),
            about,
            grows=self.tree,
        )
        self.setFocusProxy(self.search)
        self.search.textChanged.connect(self._search)
        self.tree.currentItemChanged.connect(self._chose)
        self.tree.replied.connect(self._report)
        self._chose()

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.tree.theme = theme
        self.tree.repaint_rows()

    def refresh(self, status: Status) -> None:
        self._revision = status.revision
        self._resting_revision = self._resting_revision if status.advancing else status.revision
        if status.selected != self._selected and not (
            status.selected and status.selected == self.tree.current_row.path
        ):
            self._picked = status.selected
            self.search.clear()
            self.tree.pin([self._picked] if self._picked else [], is_open=True)
            self.tree.scrollToTop()
        self._selected = status.selected
        self.tree.refresh(status)
        self._search()
        self._describe()

    def _search(self) -> None:
        """Run the search. It walks all of the game's values, so it is not repeated while the game runs."""
        if text := self.search.text().strip():
            self._searcher.ask(SearchQuery(text), self._resting_revision)
        elif self.tree.top is None:
            self.tree.top = ""
            self.tree.pin([self._picked] if self._picked else [])
            self._searcher.ask(SearchQuery(""), None)
            self._show_note(_HINT)

    def _found(self, result: SearchResult) -> None:
        paths = [row.path for row in result.rows[:_MAX_FOUND]]
        is_complete = result.is_complete and len(result.rows) <= _MAX_FOUND
        self._show_found(
            paths, f"{len(paths)} found." if is_complete else f"{len(paths)} found, and there may be more."
        )

    def _search_failed(self, error: str) -> None:
        self._show_found([], error)

    def _show_found(self, paths: list[str], note: str) -> None:
        if self.search.text().strip() and (self.tree.top is not None or paths != self.tree.pinned):
            self.tree.top = None
            self.tree.pin(paths)
            self._show_note(note)

    def _chose(self) -> None:
        chosen = self.tree.current_row
        for button in self.buttons.values():
            button.setEnabled(bool(chosen.path))
        if chosen.path and self.tree.hasFocus():
            if chosen.has_place:
                self.target.send("select", chosen.path)
            self._show_note(f"{chosen.path}\n{chosen.type}")
        self._describe()

    def _describe(self) -> None:
        chosen = self.tree.current_row
        self.preview.setVisible(chosen.picture is not None)
        if chosen.picture is not None:
            self._describer.ask(DescribeQuery(chosen.path, _PREVIEW), self._revision)

    def _described(self, described: ObjectRow) -> None:
        picture = picture_of(described)
        scale = max(1, _PREVIEW // max(1, picture.width(), picture.height()))
        self.preview.setPixmap(picture if picture.isNull() else picture.scaled(picture.size() * scale))

    def _report(self, reply: Reply) -> None:
        self._show_note(reply.error or reply.text or _HINT, "dim" if reply.ok else "bad")

    def _show_note(self, text: str, tone: str = "dim") -> None:
        self.note.setText(text[:400])
        restyle(self.note, "tone", tone)
