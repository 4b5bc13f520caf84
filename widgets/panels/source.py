"""The Source panel: the code in force at the cursor, with breakpoints, line stepping, the stack and variables."""

import os
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSizePolicy, QSplitter, QTreeWidgetItem
from shiboken6 import isValid

from framescope.engine.debugger.queries import (
    BreakpointView,
    SourceFilesQuery,
    SourceQuery,
    SourceView,
    StackQuery,
    WatchesQuery,
    WatchList,
)
from framescope.engine.target.protocol import Notice, Reply, Source, StackEntry, Status, Target

from ..common.code_view import CodeView
from ..common.controls import label, restyle, row, stack, tool_button, tooltip, tree
from ..common.external_editor import open_in_editor
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme
from .objects.tree import ObjectTree

_STEPS = {
    "traceFrame": ("trace", "Run this frame again, line by line (Alt+T)"),
    "stepOver": ("step-over", "Step over (F10)"),
    "stepInto": ("step-into", "Step into (F11)"),
    "stepOut": ("step-out", "Step out (Shift+F11)"),
}
_HINT = "Click beside a line to stop there."


class SourcePanel(Panel):
    """Shows one of the game's files, and follows the game when it stops at a line."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.file = ""
        self._status = target.status()
        self._files: tuple[str, ...] = ()
        self._stamp = ""
        self._numbers_by_line: dict[int, int] = {}  # of the breakpoints in this file
        self._places: tuple[StackEntry, ...] = ()
        self._pending_mark: tuple[int, str] | None = None  # until its file's text has come
        self._breakpoints: tuple[BreakpointView, ...] = ()
        self._notice: Notice | None = None
        self._problem = ""
        self._is_outdated = False
        self._files_client = QueryClient(self, target, self._take_files)
        self._source_client = QueryClient(self, target, self._take_source, self._source_failed)
        self._watches_client = QueryClient(self, target, self._take_breakpoints)
        self._stack_client = QueryClient(self, target, self._take_stack, lambda error: self._take_stack(()))
        self.buttons = {name: tool_button(*how) for name, how in _STEPS.items()}
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self._run, name))
        self.chooser = QComboBox()
        self.chooser.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.chooser.setAccessibleName("File")
        self.chooser.activated.connect(self._chose_file)
        self.edit = tool_button("float", "Open in your editor, at this line. Saving it reloads the code.")
        self.edit.clicked.connect(self._edit)
        self.note = label()
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.reload = tool_button("", "Swap in the edited code at this frame (Ctrl+R)", "Reload Here")
        self.reload.clicked.connect(partial(self._run, "reload"))
        self.code = CodeView()
        self.code.gutter.setCursor(Qt.CursorShape.PointingHandCursor)
        self.code.gutter_clicked.connect(self._toggle_breakpoint)
        self.stack = tree("Stack", indentation=0)
        self.stack.itemClicked.connect(self._chose_place)
        self.stack.itemActivated.connect(self._chose_place)
        self.variables = ObjectTree(target, marks_changes=False)
        self.variables.top = None
        self.variables.setColumnWidth(0, 90)
        self.variables.replied.connect(self._report)
        self._below = QSplitter()
        body = QSplitter(Qt.Orientation.Vertical)
        for splitter, parts, sizes in (
            (self._below, (self.stack, self.variables), [170, 330]),
            (body, (self.code, self._below), [420, 180]),
        ):
            for part in parts:
                splitter.addWidget(part)
            splitter.setSizes(sizes)
        heading = row(*self.buttons.values(), self.chooser, self.edit, margins=(4, 3, 4, 1), spacing=2)
        heading.setStretch(len(self.buttons), 1)
        foot = row(self.note, self.reload, margins=(8, 0, 4, 1))
        foot.setStretch(0, 1)
        stack(self, heading, foot, body, grows=body)
        self.setFocusProxy(self.code)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.code.set_theme(theme)
        self.variables.theme = theme
        self.variables.repaint_rows()

    def refresh(self, status: Status) -> None:
        was = self._status
        self._status = status
        if status.stop is not None and ((status.stop is not was.stop and status.stop != was.stop) or not self._places):
            self._problem = ""
            self._show_stack(status.stop.stack, goes_there=True)
        elif status.stop is None and not status.advancing:
            self._stack_client.ask(StackQuery(), status.revision)
        elif status.stop is None and status.state == "running" and self._places:
            self._show_stack((), goes_there=False)
        if status.notice != self._notice and (notice := status.notice) is not None and notice.place[0]:
            self.show_line(*notice.place, "bad")
        self._notice = status.notice
        # While the game runs, little here changes.
        revision = (status.frame // 60, status.notice) if status.state == "running" else status.revision
        self._files_client.ask(SourceFilesQuery(), revision)
        self._watches_client.ask(WatchesQuery(), status.revision)
        self._ask_for_source(revision)
        self.variables.refresh(status)
        self._show_note()

    def show_line(self, file: str, line: int, tone: str = "accent") -> None:
        """Open FILE and mark LINE in the theme's colour TONE."""
        if file == self.file and self._stamp:
            self.code.mark(line, tone)
        else:
            self._open(file)
        self._pending_mark = line, tone

    def _open(self, file: str) -> None:
        self.file = file
        self._stamp = ""
        self._pending_mark = None
        self.chooser.setCurrentIndex(self._files.index(file) if file in self._files else -1)
        self._ask_for_source(self._status.revision)

    def _ask_for_source(self, revision: object) -> None:
        if self.file:
            self._source_client.ask(SourceQuery(self.file, self._stamp), (revision, self._breakpoints))

    def _take_files(self, files: tuple[str, ...]) -> None:
        if files != self._files:
            self._files = files
            folder = os.path.commonpath(list(map(os.path.dirname, files))) if files else ""
            self.chooser.clear()
            self.chooser.addItems([os.path.relpath(file, folder) for file in files])
            self.chooser.setCurrentIndex(files.index(self.file) if self.file in files else -1)
            if files and not self.file:
                self._open(next((file for file in files if not file.endswith("__init__.py")), files[0]))

    def _take_source(self, source: SourceView) -> None:
        if source.text is not None:
            self.code.show_text(source.text, keeps_place=bool(self._stamp))
            self._stamp = source.stamp
            if self._pending_mark is not None:
                self.code.mark(*self._pending_mark)
        self._numbers_by_line = source.breakpoints
        self.code.breakpoints = set(source.breakpoints)
        self.code.gutter.update()
        self._is_outdated = source.is_outdated
        self._show_note()

    def _source_failed(self, error: str) -> None:
        self._problem = error
        self._is_outdated = False
        self._show_note()

    def _take_breakpoints(self, result: WatchList) -> None:
        if result.breakpoints != self._breakpoints:
            self._breakpoints = result.breakpoints
            self._ask_for_source(self._status.revision)  # Its answer says at which lines they are.

    def _take_stack(self, places: tuple[StackEntry, ...]) -> None:
        if self._status.stop is None and places != self._places:
            self._show_stack(places, goes_there=self._status.failure is not None)

    def _show_stack(self, places: tuple[StackEntry, ...], goes_there: bool) -> None:
        self._places = places
        self.stack.clear()
        for place in reversed(places):
            item = QTreeWidgetItem(self.stack, [f"{place.function}  {os.path.basename(place.file)}:{place.line}"])
            item.setToolTip(0, tooltip(f"{place.file}:{place.line}"))
        self.stack.setCurrentIndex(self.stack.model().index(0, 0))
        self.variables.top = places[-1].variables if places else None
        self.variables.ask()
        if places and goes_there:
            self.show_line(places[-1].file, places[-1].line, "bad" if self._status.failure else "warning")
        elif self._pending_mark is not None and self._pending_mark[1] != "accent":  # The frame is no longer there.
            self._pending_mark = None
            self.code.mark(0, "accent")

    def _chose_place(self, item: QTreeWidgetItem) -> None:
        place = self._places[-1 - self.stack.indexOfTopLevelItem(item)]
        self.variables.top = place.variables
        self.variables.ask()
        self.show_line(place.file, place.line, "warning" if place is self._places[-1] else "accent")

    def _chose_file(self, index: int) -> None:
        self._open(self._files[index])

    def _toggle_breakpoint(self, line: int) -> None:
        there = self._numbers_by_line.get(line)
        words = ("unbreak", str(there)) if there else ("breakAt", f"{self.file}:{line}")
        self.target.send(*words, on_reply=self._report)

    def _edit(self) -> None:
        if self.file:
            self._problem = open_in_editor(self.file, self.code.current_line)
            self._show_note()

    def _run(self, command: str, *_: object) -> None:
        self.target.send(command, source=Source.TRANSPORT, on_reply=self._report)

    def _report(self, reply: Reply) -> None:
        if isValid(self):
            self._problem = reply.error
            self._show_note()

    def _show_note(self) -> None:
        status = self._status
        (text, tone) = (_HINT, "dim")
        if self._problem:
            text = self._problem
            tone = "bad"
        elif self._is_outdated:
            text = "The file has been edited. This is the code of this frame."
            tone = "warning"
        elif status.stop is not None:
            why = "" if status.stop.why in ("step", "breakpoint") else f": {status.stop.why}"
            text = f"Stopped in frame {status.frame + 1:,}{why}. F6 finishes it."
            tone = "warning"
        if text != self.note.text():
            self.note.setText(text)
            self.note.setToolTip(tooltip(text))
        restyle(self.note, "tone", tone)
        self.reload.setVisible(self._is_outdated)
