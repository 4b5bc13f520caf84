"""The Objects panel, which has the object tree, a search field, and the selected object's picture and actions."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from framescope.engine.debugger.queries import DescribeQuery, ObjectRow, SearchQuery, SearchResult
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import label, restyle, row, search_field, stack, tool_button
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from .poke_list import PokeList
from .tree import ObjectTree, picture_of

_PREVIEW_SIDE = 96
_MAX_FOUND = 100
_HINT = "Double-click a value to change it. Amber values changed in the last frame."


class ObjectsPanel(Panel):
    """Shows the game's objects, with the picked one or the search's results at the top."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._selected = ""  # the path of the game's selected object
        self._picked = ""  # the same, if it was selected outside this tree
        self._revision = 0
        self._paused_revision = 0
        self._search_client = QueryClient(self, target, self._search_finished, self._search_failed)
        self._preview_client = QueryClient(self, target, self._show_preview)
        self.search = search_field("Search by name, type or text")
        self.tree = ObjectTree(target, marks_changes=True)
        self.pokes = PokeList(target, self.tree.run)
        self.preview = label()
        self.note = label(_HINT, "dim")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW_SIDE, _PREVIEW_SIDE)
        self.preview.hide()
        self.note.setWordWrap(True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.note.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        self.buttons = {
            "watch": tool_button("watch", "Plot this value under the timeline, for past frames too", "Watch"),
            "trail": tool_button("trail", "Draw the path that this object has taken", "Trail"),
            "whoChanged": tool_button("search", "Find the line that last changed this value", "Who Changed?"),
        }
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self.tree.act, name))
        about = row(self.preview, self.note, margins=(8, 2, 6, 2))
        about.setStretch(1, 1)
        stack(
            self,
            row(self.search),
            self.tree,
            self.pokes,
            row(*self.buttons.values(), None, margins=(4, 2, 4, 0)),
            about,
            grows=self.tree,
        )
        self.setFocusProxy(self.search)
        self.search.textChanged.connect(self._search)
        self.tree.currentItemChanged.connect(self._row_selected)
        self.tree.replied.connect(self._report)
        self.tree.panel_requested.connect(self.panel_requested)
        self._row_selected()

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.tree.theme = theme
        self.tree.repaint_rows()
        self.pokes.theme = theme
        self.pokes.repaint_rows()

    def refresh(self, status: Status) -> None:
        self._revision = status.revision
        if not status.advancing:
            self._paused_revision = status.revision
        is_current_row = bool(status.selected) and status.selected == self.tree.current_row.path
        if status.selected != self._selected and not is_current_row:
            self._picked = status.selected
            self.search.clear()
            self.tree.pin([self._picked] if self._picked else [], is_open=True)
            self.tree.scrollToTop()
        self._selected = status.selected
        self.tree.refresh(status)
        self.pokes.refresh(status)
        self._search()
        self._update_preview()

    def _search(self) -> None:
        """Run the search. It walks all of the game's values, so it is not repeated while the game runs."""
        if text := self.search.text().strip():
            self._search_client.ask(SearchQuery(text), self._paused_revision)
        elif self.tree.top is None:
            self.tree.top = ""
            self.tree.pin([self._picked] if self._picked else [])
            self._search_client.ask(SearchQuery(""), None)
            self._show_note(_HINT)

    def _search_finished(self, result: SearchResult) -> None:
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

    def _row_selected(self) -> None:
        current = self.tree.current_row
        for button in self.buttons.values():
            button.setEnabled(bool(current.path))
        if current.path and self.tree.hasFocus():
            if current.has_place:
                self.target.send("select", current.path)
            self._show_note(f"{current.path}\n{current.type}")
        self._update_preview()

    def _update_preview(self) -> None:
        current = self.tree.current_row
        self.preview.setVisible(current.picture is not None)
        if current.picture is not None:
            self._preview_client.ask(DescribeQuery(current.path, _PREVIEW_SIDE), self._revision)

    def _show_preview(self, described: ObjectRow) -> None:
        picture = picture_of(described)
        scale = max(1, _PREVIEW_SIDE // max(1, picture.width(), picture.height()))
        self.preview.setPixmap(picture if picture.isNull() else picture.scaled(picture.size() * scale))

    def _report(self, reply: Reply) -> None:
        self._show_note(reply.error or reply.text or _HINT, "dim" if reply.ok else "bad")

    def _show_note(self, text: str, tone: str = "dim") -> None:
        self.note.setText(text[:400])
        restyle(self.note, "tone", tone)
