"""The Why panel, which shows the line that changed a value, and lets each value that it read be asked about in turn."""

import os

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QShortcut
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidgetItem
from shiboken6 import isValid

from framescope.engine.causes.queries import Clue, InquiryQuery, InquiryView, Role
from framescope.engine.target.protocol import Reply, Status, Target

from ..common.completing_field import ExpressionField
from ..common.controls import label, restyle, row, stack, tool_button, tooltip, tree
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme, fixed_font

WHAT, VALUE, ROLE, WHERE = range(4)

_HINT = "Click a line to stop there, and a value to ask who changed it."
_OUTDATED = "The history has been changed since this was asked."
_MOVES = ("seek", "seekLine")
# For each role: its word, the theme's name for its colour, and what a click does.
_ROLES: dict[Role, tuple[str, str, str]] = {
    "question": ("asked", "text", "Click to go to where this was asked"),
    "change": ("changed it", "warning", "Click to stop at this line"),
    "edit": ("your edit", "warning", "Click to go to this frame"),
    "line": ("line", "warning", "Click to stop at this line"),
    "read": ("read", "text", "Click to ask who changed it"),
    "condition": ("condition", "text", "An `if` or a `while` round the line read this. Click to ask who changed it"),
    "returned": ("returned", "accent", "Click to stop at the line that returned it"),
    "caller": ("caller", "dim", "Click to stop at the line that made the call"),
    "earlier": ("earlier", "text", "The same value, before this line. Click to ask who changed it"),
    "number": ("number", "good", "Click to tune it"),
    "input": ("input", "good", "Click to go to the frame of this input"),
    "note": ("", "dim", ""),
}


def _where(clue: Clue) -> str:
    moment = clue.moment
    if moment is None:
        return ""
    place = f"{os.path.basename(moment.file)}:{moment.line}" if moment.file else ""
    return place if clue.role == "number" else f"frame {moment.frame:,}  {place}".strip()


class WhyPanel(Panel):
    """Shows the engine's inquiry as a tree."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._show)
        self._view = InquiryView()
        self._items: dict[int, QTreeWidgetItem] = {}
        self._asked: set[int] = set()  # the clues whose answers are awaited
        self.field = ExpressionField(target)
        self.field.setPlaceholderText("A path or an expression, such as player.rect.y")
        self.field.setAccessibleName("Path")
        self.ask = tool_button("search", "Find the line that last changed this value (Enter)", "Who Changed?")
        self.reads = tool_button("", "List the values that the line where the game is stopped reads", "This Line Reads")
        self.tree = tree(indentation=10)
        self.tree.setColumnCount(4)
        self.note = label(_HINT, "dim")
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(WHAT, QHeaderView.ResizeMode.Stretch)
        for column, width in ((VALUE, 250), (ROLE, 84), (WHERE, 190)):
            self.tree.setColumnWidth(column, width)
        self.tree.setExpandsOnDoubleClick(False)
        top = row(self.field, self.ask, self.reads, self.note, margins=(6, 3, 6, 1))
        top.setStretch(0, 2)
        top.setStretch(3, 3)
        stack(self, top, self.tree, grows=self.tree)
        self.setFocusProxy(self.field)
        self.field.returnPressed.connect(self._ask_who_changed)
        self.ask.clicked.connect(self._ask_who_changed)
        self.reads.clicked.connect(lambda: self._run("reads"))
        self.tree.itemClicked.connect(self._follow)
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            shortcut = QShortcut(key, self.tree, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(self._follow_current)
        self.tree.itemExpanded.connect(self._ask_about)

    def search_for(self, text: str) -> None:
        self.field.setText(text)
        self._ask_who_changed()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        for clue in self._view.clues:
            self._fill(self._items[clue.number], clue)

    def refresh(self, status: Status) -> None:
        self.reads.setEnabled(status.stop is not None)
        self._queries.ask(InquiryQuery(), status.revision)

    def item_of(self, clue: Clue) -> QTreeWidgetItem:
        return self._items[clue.number]

    def _show(self, view: InquiryView) -> None:
        shown = self._view
        self._view = view
        if view.serial != shown.serial:
            self.tree.clear()
            self._items = {}
            self._asked = set()
            shown = InquiryView()
        added = view.clues[len(shown.clues) :]
        for clue in added:
            self._items[clue.number] = item = QTreeWidgetItem(self._items.get(clue.parent) or self.tree)
            item.setData(WHAT, Qt.ItemDataRole.UserRole, clue.number)
        for index, clue in enumerate(view.clues):
            if clue not in shown.clues[index : index + 1]:
                self._fill(self._items[clue.number], clue)
        for parent in {clue.parent for clue in added} - {0}:
            self._items[parent].setExpanded(True)
        if added:
            self.tree.scrollToItem(self._items[added[-1].number])
            # The last change is the one that has been explained, and it matters more than the end of its reads.
            changes = [clue for clue in added if clue.role in ("change", "edit")]
            self.tree.scrollToItem(self._items[changes[-1].number if changes else added[0].number])
        if view.is_outdated != shown.is_outdated:
            self._say(_OUTDATED if view.is_outdated else _HINT, "warning" if view.is_outdated else "dim")

    def _fill(self, item: QTreeWidgetItem, clue: Clue) -> None:
        word, tone, click = _ROLES[clue.role]
        for column, text in enumerate((clue.text, clue.value, word, _where(clue))):
            item.setText(column, text)
            item.setToolTip(column, tooltip(clue.text, clue.value, clue.detail, click))
            item.setForeground(column, QColor(getattr(self.theme, tone if column < ROLE else "dim")))
        if clue.role != "note":
            item.setFont(WHAT, fixed_font())
            item.setFont(VALUE, fixed_font())
        policies = QTreeWidgetItem.ChildIndicatorPolicy
        item.setChildIndicatorPolicy(
            policies.ShowIndicator if clue.can_ask else policies.DontShowIndicatorWhenChildless
        )

    def _clue_of(self, item: QTreeWidgetItem) -> Clue:
        clue: Clue = self._view.clues[item.data(WHAT, Qt.ItemDataRole.UserRole) - 1]
        return clue

    def _ask_who_changed(self) -> None:
        if text := self.field.text().strip():
            self._run("whoChanged", text)
        else:
            self.field.setFocus()

    def _ask_about(self, item: QTreeWidgetItem) -> None:
        clue = self._clue_of(item)
        if clue.can_ask and clue.number not in self._asked:
            self._asked.add(clue.number)
            self._run("askAbout", str(clue.number))

    def _follow_current(self) -> None:
        if (item := self.tree.currentItem()) is not None:
            self._follow(item)

    def _follow(self, item: QTreeWidgetItem) -> None:
        """Do what a click on the row promises."""
        clue = self._clue_of(item)
        moment = clue.moment
        if clue.role == "number":
            self.panel_requested.emit("cvars", clue.cvar)
            return
        self._ask_about(item)
        if moment is None or self._view.is_outdated:
            return
        if moment.hit > 0:
            self._run("seekLine", str(moment.frame), f"{moment.file}:{moment.line} {moment.hit}")
        elif moment.file:
            # The game waits between frames on a line with a hit of 0. Another thread's line can only be shown.
            self._run("seek", str(moment.frame - (moment.hit == 0)))
            self.source_requested.emit(moment.file, moment.line)
        else:
            self._run("seek", str(moment.frame))

    def _run(self, *words: str) -> None:
        def replied(reply: Reply) -> None:
            if not isValid(self):
                return
            if words[0] == "askAbout":
                self._asked.discard(int(words[1]))
            if not reply.ok or words[0] not in _MOVES:
                self._say(reply.error or _HINT, "dim" if reply.ok else "bad")

        if words[0] not in _MOVES:
            self._say("Replaying the history to find out...", "accent")
        self.target.send(*words, on_reply=replied)

    def _say(self, text: str, tone: str) -> None:
        self.note.setText(text)
        restyle(self.note, "tone", tone)
