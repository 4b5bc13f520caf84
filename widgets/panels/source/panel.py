"""The Source panel: the code at the cursor's frame, with its numbers, breakpoints, the stack and variables."""

import os
import time
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QMenu, QSizePolicy, QSplitter, QToolTip, QTreeWidgetItem
from shiboken6 import isValid

from framescope.engine.debugger.queries import (
    BreakpointView,
    CurrentLineQuery,
    HoverQuery,
    ObjectRow,
    SourceFilesQuery,
    SourceQuery,
    SourceView,
    StackQuery,
    WatchesQuery,
    WatchList,
)
from framescope.engine.target.protocol import Notice, Reply, Source, StackEntry, Status, Target
from framescope.engine.tuning.queries import CvarPlace, CvarPlaceQuery

from ...common.controls import label, restyle, row, stack, tool_button, tooltip, tree, with_system_keys
from ...common.external_editor import open_in_editor
from ...common.find_bar import FindBar
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from ..objects.tree import ObjectTree
from .breakpoint_dialog import BreakpointDialog
from .line_counts import COLUMN, LineCounts
from .line_times import LineTimesColumn
from .number_view import NumberCodeView

_STEPS = {
    "traceFrame": ("trace", "Run this frame again, line by line (Alt+T)"),
    "reverseContinue": ("reverse", with_system_keys("Go back to the last breakpoint (Ctrl+F5)")),
    "stepBackOver": ("step-back-over", with_system_keys("Step back in this function (Ctrl+F10)")),
    "stepBack": ("step-back", with_system_keys("Step back one line (Ctrl+F11)")),
    "stepOver": ("step-over", "Step over (F10)"),
    "stepInto": ("step-into", "Step into (F11)"),
    "stepOut": ("step-out", "Step out (Shift+F11)"),
}
_NUMBER_HINT = "Drag a number to change it."
_HINT = f"{_NUMBER_HINT} Click beside a line to set a breakpoint."
_OTHER_FILE = "Another File..."
_DATA_SUFFIXES = (".json", ".toml")
_READS_PER_SECOND = 5  # of the numbers, while the game runs


class SourcePanel(Panel):
    """Shows one of the game's files. It opens at the current line, and follows the game when it stops at one."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.file = ""
        self._status = target.status()
        self._files: tuple[str, ...] = ()
        self._listed: tuple[str, ...] = ()  # in the chooser
        self._stamp = ""
        self._breakpoint_numbers: dict[int, int] = {}  # by line, for this file
        self._stack_entries: tuple[StackEntry, ...] = ()
        self._pending_mark: tuple[int, str] | None = None  # the line and the tone to mark once the file's text arrives
        self._pending_selection: CvarPlace | None = None
        self._breakpoints: tuple[BreakpointView, ...] = ()
        self._notice: Notice | None = None
        self._problem = ""
        self._is_outdated = False
        self._level = -1  # of the function that is chosen in the stack
        self._pointed_at = QPoint()  # on the screen, for the tooltip that has been asked for
        self._hover_client = QueryClient(self, target, self._value_arrived)
        self._wants_current_line = True  # from when the panel opens until some line is shown
        self._current_line_client = QueryClient(self, target, self._current_line_arrived)
        self._files_client = QueryClient(self, target, self._files_arrived)
        self._source_client = QueryClient(self, target, self._source_arrived, self._source_failed)
        self._place_client = QueryClient(self, target, self._place_arrived, self._show_problem)
        self._watches_client = QueryClient(self, target, self._breakpoints_arrived)
        self._stack_client = QueryClient(self, target, self._stack_arrived, lambda error: self._stack_arrived(()))
        self.buttons = {name: tool_button(icon_name, tip) for name, (icon_name, tip) in _STEPS.items()}
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self._run, name))
        self.chooser = QComboBox()
        self.chooser.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.chooser.setAccessibleName("File")
        self.chooser.activated.connect(self._file_selected)
        self.edit = tool_button("float", "Open in your editor, at this line. Saving it reloads the code.")
        self.edit.clicked.connect(self._edit)
        self.note = label()
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.reload = tool_button("", with_system_keys("Swap in the edited code at this frame (Ctrl+R)"), "Reload Here")
        self.reload.clicked.connect(partial(self._run, "reload"))
        self.code = NumberCodeView(target)
        self.code.edits.replied.connect(self._show_problem)
        self.code.panel_requested.connect(self.panel_requested)
        self.code.gutter.setCursor(Qt.CursorShape.PointingHandCursor)
        self.code.gutter_clicked.connect(self._toggle_breakpoint)
        self.code.column_clicked.connect(self._column_clicked)
        self.code.gutter_menu_requested.connect(self._open_gutter_menu)
        self.code.menu_opening.connect(self._add_line_actions)
        self.code.text_pointed_at.connect(self._ask_for_value)
        self.counts = LineCounts(self.code, target)
        self.counts.failed.connect(self._show_problem)
        self.count = tool_button("", "Run this frame again, to count how often each line ran", "Count Lines")
        self.count.hide()
        self.count.clicked.connect(self.counts.request)
        self.counts.changed.connect(lambda: self.count.setVisible(self.counts.needs_asking))
        self.times = LineTimesColumn(self.code, target)
        self.find_bar = FindBar(self.code)
        self.find_button = tool_button("search", with_system_keys("Find in this file (Ctrl+F)"))
        self.find_button.clicked.connect(self.find_bar.open)
        self.stack = tree("Stack", indentation=0)
        self.stack.itemClicked.connect(self._stack_entry_selected)
        self.stack.itemActivated.connect(self._stack_entry_selected)
        self.variables = ObjectTree(target, marks_changes=False)
        self.variables.panel_requested.connect(self.panel_requested)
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
        heading = row(
            *self.buttons.values(), self.chooser, self.find_button, self.edit, margins=(4, 3, 4, 1), spacing=2
        )
        heading.setStretch(len(self.buttons), 1)
        foot = row(self.note, self.count, self.reload, margins=(8, 0, 4, 1))
        foot.setStretch(0, 1)
        stack(self, heading, foot, self.find_bar, body, grows=body)
        self.setFocusProxy(self.code)

    @property
    def _is_data_file(self) -> bool:
        return self.file.lower().endswith(_DATA_SUFFIXES)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.code.set_theme(theme)
        self.variables.theme = theme
        self.variables.repaint_rows()

    def refresh(self, status: Status) -> None:
        previous = self._status
        self._status = status
        is_new_stop = status.stop is not previous.stop and status.stop != previous.stop
        if status.stop is not None and (is_new_stop or not self._stack_entries):
            self._problem = ""
            self._show_stack(status.stop.stack, scroll_to_it=True)
        elif status.stop is None and not status.advancing:
            self._stack_client.ask(StackQuery(), status.revision)
        elif status.stop is None and status.state == "running" and self._stack_entries:
            self._show_stack((), scroll_to_it=False)
        notice = status.notice
        if notice != self._notice and notice is not None and notice.place[0]:
            self.show_line(*notice.place, "bad")
        self._notice = status.notice
        # While the game runs, little here changes.
        revision = (status.frame // 60, status.notice) if status.state == "running" else status.revision
        if self._wants_current_line:
            self._current_line_client.poll(CurrentLineQuery())
        self._files_client.ask(SourceFilesQuery(), revision)
        self._watches_client.ask(WatchesQuery(), status.revision)
        self._ask_for_source(revision)
        is_running = status.state == "running"
        self.code.refresh((is_running, int(time.monotonic() * _READS_PER_SECOND) if is_running else status.revision))
        self.counts.refresh(status, "" if self._is_data_file else self.file)
        self.times.refresh(revision)
        self.variables.refresh(status)
        self._show_note()

    def left_screen(self) -> None:
        self.counts.suspend()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # It was closed, and the window was not just minimised.
            self._wants_current_line = True

    def search_for(self, text: str) -> None:
        """Go to where the cvar named TEXT is written, and select its value."""
        if text:
            self._wants_current_line = False
            self._place_client.poll(CvarPlaceQuery(text))

    def show_line(self, file: str, line: int, tone: str = "accent") -> None:
        """Open FILE and mark LINE in the theme's colour TONE."""
        self._wants_current_line = False
        if file == self.file and self._stamp:
            self.code.mark(line, tone)
        else:
            self._open(file)
        self._pending_mark = line, tone

    def _open(self, file: str) -> None:
        self.file = file
        self._stamp = ""
        self._pending_mark = None
        self._pending_selection = None
        self._list_files()
        self._ask_for_source(self._status.revision)
        self.counts.refresh(self._status, "" if self._is_data_file else file)

    def _list_files(self) -> None:
        """Fill the chooser. The open file is there even if the game has not imported it."""
        listed = tuple(dict.fromkeys(filter(None, [*self._files, self.file])))
        if listed != self._listed:
            self._listed = listed
            self.chooser.clear()
            self.chooser.addItems([*_short_names(listed), _OTHER_FILE])
        self.chooser.setCurrentIndex(listed.index(self.file) if self.file else -1)

    def _ask_for_source(self, revision: object) -> None:
        if self.file:
            self._source_client.ask(SourceQuery(self.file, self._stamp), (revision, self._breakpoints))

    def _current_line_arrived(self, place: tuple[str, int] | None) -> None:
        if self._wants_current_line and place is not None:
            self.show_line(*place, "bad" if self._status.failure else "warning" if self._status.stop else "accent")
        self._wants_current_line = False

    def _place_arrived(self, place: CvarPlace) -> None:
        self._show_problem("")
        self.show_line(place.file, place.line)
        self._pending_selection = place
        self._select_pending()

    def _select_pending(self) -> None:
        if self._pending_selection is not None and self._stamp:
            self.code.select(*self._pending_selection[1:])
            self._pending_selection = None

    def _files_arrived(self, files: tuple[str, ...]) -> None:
        if files != self._files:
            self._files = files
            self._list_files()
            if files and not self.file:
                self._open(next((file for file in files if not file.endswith("__init__.py")), files[0]))

    def _source_arrived(self, source: SourceView) -> None:
        # The text comes twice if it was asked for again before the first answer.
        if source.text is not None and source.stamp != self._stamp:
            self.code.show_version(source.text, self.file, source.digest, keep_position=bool(self._stamp))
            self.times.use_version(self.file, source.digest)
            self._stamp = source.stamp
            if self._pending_mark is not None:
                self.code.mark(*self._pending_mark)
            self._select_pending()
        self._breakpoint_numbers = source.breakpoints
        self.code.breakpoints = set(source.breakpoints)
        self.code.logged = set(source.logged)
        self.code.gutter.update()
        self._is_outdated = source.is_outdated
        self._show_note()

    def _source_failed(self, error: str) -> None:
        self._problem = error
        self._is_outdated = False
        self._show_note()

    def _breakpoints_arrived(self, result: WatchList) -> None:
        if result.breakpoints != self._breakpoints:
            self._breakpoints = result.breakpoints
            self._ask_for_source(self._status.revision)  # Its answer says at which lines they are.

    def _stack_arrived(self, entries: tuple[StackEntry, ...]) -> None:
        if self._status.stop is None and entries != self._stack_entries:
            self._show_stack(entries, scroll_to_it=self._status.failure is not None)

    def _show_stack(self, entries: tuple[StackEntry, ...], scroll_to_it: bool) -> None:
        self._stack_entries = entries
        self._level = -1
        self.stack.clear()
        for entry in reversed(entries):
            item = QTreeWidgetItem(self.stack, [f"{entry.function}  {os.path.basename(entry.file)}:{entry.line}"])
            item.setToolTip(0, tooltip(f"{entry.file}:{entry.line}"))
        self.stack.setCurrentIndex(self.stack.model().index(0, 0))
        self.variables.top = entries[-1].variables if entries else None
        self.variables.ask()
        if entries and scroll_to_it:
            self.show_line(entries[-1].file, entries[-1].line, "bad" if self._status.failure else "warning")
        elif self._pending_mark is not None and self._pending_mark[1] != "accent":  # The frame has returned.
            self._pending_mark = None
            self.code.mark(0, "accent")

    def _stack_entry_selected(self, item: QTreeWidgetItem) -> None:
        self._level = -1 - self.stack.indexOfTopLevelItem(item)
        entry = self._stack_entries[self._level]
        self.target.send("stackLevel", str(self._level), on_reply=self._report)
        self.variables.top = entry.variables
        self.variables.ask()
        self.show_line(entry.file, entry.line, "warning" if entry is self._stack_entries[-1] else "accent")

    def _file_selected(self, index: int) -> None:
        self._wants_current_line = False
        if index < len(self._listed):
            self._open(self._listed[index])
            return
        self._list_files()
        dialog = QFileDialog(self, "Open a File of the Game", os.path.dirname(self.file), "Python (*.py)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(lambda file: self._open(os.path.normpath(file)))
        dialog.open()

    def _ask_for_value(self, line: int, column: int, on_screen: QPoint) -> None:
        self._pointed_at = on_screen
        self._hover_client.ask(HoverQuery(self.file, line, column, self._level), object())

    def _value_arrived(self, value: ObjectRow | None) -> None:
        if value is None or not self.code.underMouse():
            return
        lines = (f"{value.name} = {value.text or value.type}", value.type if value.text else "")
        lines = lines if value.path else (value.name, f"Not known: {value.text}.")
        QToolTip.showText(self._pointed_at, tooltip(*filter(None, lines)), self.code.viewport())

    def _column_clicked(self, name: str, line: int) -> None:
        if name == COLUMN:
            self._find_last_run(line)

    def _open_gutter_menu(self, line: int, on_screen: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._add_line_actions(menu, line)
        menu.popup(on_screen)

    def _add_line_actions(self, menu: QMenu, line: int) -> None:
        if self._is_data_file or not line:
            return
        menu.addAction("When Did This Line Last Run?", partial(self._find_last_run, line))
        menu.addAction("Log a Value Here…", partial(self._begin_log, line))
        title = "Remove the Breakpoint" if line in self._breakpoint_numbers else "Set a Breakpoint"
        menu.addAction(title, partial(self._toggle_breakpoint, line))
        menu.addAction("Condition, Hit Count or Message…", partial(self._edit_breakpoint, line))

    def _edit_breakpoint(self, line: int) -> None:
        number = self._breakpoint_numbers.get(line)
        present = next((breakpoint for breakpoint in self._breakpoints if breakpoint.number == number), None)
        BreakpointDialog(self, self.target, self.file, line, present).open()

    def _find_last_run(self, line: int) -> None:
        if not self._is_data_file:
            self.target.send("lastRan", f"{self.file}:{line}", on_reply=self._report)

    def _begin_log(self, line: int) -> None:
        """Begin a log in the Logs panel, with the selected text as its expression."""
        name = self.chooser.currentText()
        is_ambiguous = any(file != self.file and file.endswith(os.sep + name) for file in self._files)
        expression = " ".join(self.code.textCursor().selectedText().split())
        self.panel_requested.emit("logs", f"{self.file if is_ambiguous else name}:{line} {expression}")

    def _toggle_breakpoint(self, line: int) -> None:
        if self._is_data_file:
            return
        number = self._breakpoint_numbers.get(line)
        words = ("unbreak", str(number)) if number else ("breakAt", f"{self.file}:{line}")
        self.target.send(*words, on_reply=self._report)

    def _edit(self) -> None:
        if self.file:
            self._show_problem(open_in_editor(self.file, self.code.current_line))

    def _run(self, command: str, *_: object) -> None:
        self.target.send(command, source=Source.TRANSPORT, on_reply=self._report)

    def _report(self, reply: Reply) -> None:
        if isValid(self):
            self._show_problem(reply.error)

    def _show_problem(self, problem: str) -> None:
        self._problem = problem
        self._show_note()

    def _show_note(self) -> None:
        status = self._status
        text = _NUMBER_HINT if self._is_data_file else _HINT
        tone = "dim"
        if self._problem:
            text = self._problem
            tone = "bad"
        elif self._is_outdated:
            version = "what the game loaded" if self._is_data_file else "the code that this frame ran"
            text = f"The file has been edited. This is {version}."
            tone = "warning"
        elif status.stop is not None:
            why = "" if status.stop.why in ("step", "breakpoint") else f": {status.stop.why}"
            when = f"in frame {status.stop.frame:,}" if status.stop.frame else "while loading"
            text = f"Stopped {when}{why}. F6 finishes it."
            tone = "warning"
        if text != self.note.text():
            self.note.setText(text)
            self.note.setToolTip(tooltip(text))
        restyle(self.note, "tone", tone)
        self.reload.setVisible(self._is_outdated and not self._is_data_file)


def _short_names(files: tuple[str, ...]) -> list[str]:
    """Return each of FILES from the folder that they all share."""
    try:
        folder = os.path.commonpath(list(map(os.path.dirname, files)))
        return [os.path.relpath(file, folder) for file in files]
    except ValueError:  # There are none, or they are on different drives.
        return list(files)
