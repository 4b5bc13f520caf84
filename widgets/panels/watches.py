"""The Watches panel, which lists the watches and breakpoints, and takes an expression to watch or search for."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidgetItem
from shiboken6 import isValid

from framescope.engine.debugger.queries import BreakpointView, WatchesQuery, WatchList, WatchView
from framescope.engine.target.protocol import Reply, Status, Target, counted

from ..common.completing_field import ExpressionField
from ..common.controls import ask_where_to_save, label, restyle, row, stack, tool_button, tooltip, tree
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme, icon

EXPRESSION, VALUE, STYLE, REMOVE = range(4)

_PLACEHOLDER = "An expression, such as player.rect.y > 400"
_STYLES = {"plot": "watch", "trail": "trail", "value": "watchValue"}  # the command that chooses each style
_BUTTONS = {
    "watch": ("Watch", "Show and plot the expression's value at every frame (Enter)"),
    "break": ("Break", "Pause after the frame in which the expression becomes true"),
    "when": ("When", "Find the first frame at which the expression was true"),
    "lastChange": ("Last Change", "Find the last frame that changed the expression's value"),
}


class WatchesPanel(Panel):
    """Lists the watches and the breakpoints, and adds new ones."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.queries = QueryClient(self, target, self._watches_arrived)
        self._listed: list[WatchView | BreakpointView] = []
        self._found_frame: int | None = None
        self.field = ExpressionField(target)
        self.field.setToolTip(tooltip(_PLACEHOLDER, "Tab completes a name"))
        self.field.returnPressed.connect(partial(self._run_on_expression, "watch"))
        self.buttons = {name: tool_button("", tip, title) for name, (title, tip) in _BUTTONS.items()}
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self._run_on_expression, name))
        self.list = tree(indentation=0)
        self.list.setColumnCount(4)
        self.list.setIconSize(QSize(12, 12))
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(20)
        for column, width in ((EXPRESSION, 0), (VALUE, 0), (STYLE, 52), (REMOVE, 22)):
            header.setSectionResizeMode(
                column, QHeaderView.ResizeMode.Fixed if width else QHeaderView.ResizeMode.Stretch
            )
            self.list.setColumnWidth(column, width)
        self.list.itemClicked.connect(self._clicked)
        self.list.itemDoubleClicked.connect(self._copy_to_field)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.who_changed = QAction("Who Changed This?", self)
        self.list.addAction(self.who_changed)
        self.who_changed.triggered.connect(self._ask_who_changed)
        self.list.currentItemChanged.connect(self._offer_who_changed)
        remove = QAction("Remove", self)
        self.list.addAction(remove)
        remove.setShortcut(QKeySequence.StandardKey.Delete)
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(self._remove_current)
        self.note = label()
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.go = tool_button("", "Move the cursor to that frame", "Go There")
        self.fill = tool_button("", "Replay the frames for which a watch has no value", "Fill In")
        self.export = tool_button("", "Save every watch's value at every frame", "Export CSV...")
        self.go.clicked.connect(self._go_to_found_frame)
        self.fill.clicked.connect(partial(self._run, "fillWatches"))
        self.export.clicked.connect(self._export)
        self.go.hide()
        self.fill.hide()
        foot = row(self.note, self.go, self.fill, self.export, margins=(8, 0, 6, 1))
        foot.setStretch(0, 1)
        stack(
            self,
            row(self.field, *self.buttons.values(), margins=(6, 3, 6, 1), spacing=1),
            self.list,
            foot,
            grows=self.list,
        )
        self.setFocusProxy(self.field)

    def resizeEvent(self, event: QResizeEvent) -> None:
        fits = self.field.fontMetrics().horizontalAdvance(_PLACEHOLDER + "  ") < self.field.width()
        self.field.setPlaceholderText(_PLACEHOLDER if fits else "Expression")

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        listed = self._listed
        self._listed = []
        self._show(listed)

    def refresh(self, status: Status) -> None:
        self.queries.ask(WatchesQuery(), status.revision)

    def _watches_arrived(self, result: WatchList) -> None:
        self._show([*result.watches, *result.breakpoints])
        self.fill.setVisible(result.has_gaps)
        self.export.setEnabled(bool(result.watches))

    def _show(self, listed: list[WatchView | BreakpointView]) -> None:
        while self.list.topLevelItemCount() > len(listed):
            self.list.takeTopLevelItem(len(listed))
        for index, entry in enumerate(listed):
            if entry not in self._listed[index : index + 1]:
                self._show_entry(self.list.topLevelItem(index) or QTreeWidgetItem(self.list), entry)
        self._listed = listed

    def _show_entry(self, item: QTreeWidgetItem, entry: WatchView | BreakpointView) -> None:
        theme = self.theme
        if isinstance(entry, WatchView):
            texts = entry.expression, entry.error or entry.text, entry.style
            style_tip = "Click for another style"
            value_color = theme.text
            style_color = theme.accent
        else:
            hits = f", {counted(entry.hits, 'hit')}" if entry.hits else ""
            texts = entry.text, entry.error or f"{entry.kind} breakpoint{hits}", "break"
            style_tip = ""
            value_color = theme.dim
            style_color = theme.bad
        for column, text in enumerate(texts):
            item.setText(column, text)
            item.setToolTip(column, tooltip(style_tip if column == STYLE else text))
        item.setForeground(VALUE, QColor(theme.bad if entry.error else value_color))
        item.setForeground(STYLE, QColor(style_color))
        item.setIcon(REMOVE, icon("close", theme.dim))

    def _clicked(self, item: QTreeWidgetItem, column: int) -> None:
        entry = self._listed[self.list.indexOfTopLevelItem(item)]
        if column == REMOVE:
            self._remove_current()
        elif column == STYLE and isinstance(entry, WatchView):
            styles = [name for name in _STYLES if name != "trail" or entry.can_trail or entry.style == name]
            next_style = styles[(styles.index(entry.style) + 1) % len(styles)]
            self._run(_STYLES[next_style], entry.expression)

    def _copy_to_field(self, item: QTreeWidgetItem, column: int) -> None:
        if column == EXPRESSION:
            self.field.setText(item.text(EXPRESSION))

    def _current_entry(self) -> WatchView | BreakpointView | None:
        index = self.list.currentIndex().row()
        return self._listed[index] if 0 <= index < len(self._listed) else None

    def _offer_who_changed(self) -> None:
        self.who_changed.setEnabled(isinstance(self._current_entry(), WatchView))

    def _ask_who_changed(self) -> None:
        if isinstance(entry := self._current_entry(), WatchView):
            self.panel_requested.emit("why", entry.expression)

    def _remove_current(self) -> None:
        entry = self._current_entry()
        if isinstance(entry, WatchView):
            self._run("unwatch", entry.expression)
        elif entry is not None:
            self._run("unbreak", str(entry.number))

    def _run_on_expression(self, command: str, *_: object) -> None:
        if text := self.field.text().strip():
            self._run(command, text)
        else:
            self.field.setFocus()

    def _go_to_found_frame(self) -> None:
        self._run("seek", str(self._found_frame))

    def _export(self) -> None:
        ask_where_to_save(self, "Export Watches", "CSV (*.csv)", "watches.csv", partial(self._run, "exportWatches"))

    def _run(self, *arguments: object) -> None:
        words = [word for word in arguments if isinstance(word, str)]  # Qt adds whether the button is checked.
        self.target.send(*words, on_reply=partial(self._show_reply, words))

    def _show_reply(self, words: list[str], reply: Reply) -> None:
        if not isValid(self) or (words[0] == "seek" and reply.ok):
            return
        is_search = words[0] in ("when", "lastChange")
        self._found_frame = reply.result if is_search else None
        self.go.setVisible(self._found_frame is not None)
        text = ""
        if is_search:
            text = f"{reply.text.capitalize()}: {words[1]}"
        elif words[0] == "exportWatches":
            text = reply.text
        self.note.setText(reply.error or text)
        self.note.setToolTip(tooltip(self.note.text()))
        restyle(self.note, "tone", "accent" if reply.ok else "bad")
        if reply.ok and words[0] in ("watch", "break") and self.field.text().strip() == words[1]:
            self.field.setText("")
