"""The Problems panel, which lists the mistakes that a replay of the history has shown."""

import os

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QSizePolicy, QSplitter, QTreeWidgetItem

from framescope.engine.problems.queries import ProblemsQuery, ProblemsView, ProblemView
from framescope.engine.target.protocol import Reply, Source, Status, Target, counted

from ..common.controls import label, restyle, row, stack, tool_button, tooltip, tree
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme

KIND, LINE, FRAME = range(3)

_COLUMN_GAP = 16
_SIDE_BY_SIDE_WIDTH = 620


class ProblemsPanel(Panel):
    """Lists the problems, and explains the selected one."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._arrived)
        self._view = ProblemsView()
        self._listed: list[ProblemView] = []
        self._is_checking = False
        self._error = ""
        self.check = tool_button("search", "Replay the history in another process, and look for mistakes", "Check")
        self.check.clicked.connect(self._check_or_stop)
        self.progress = QProgressBar(maximum=100, textVisible=False)
        self.progress.setFixedSize(90, 8)
        self.summary = label(tone="dim")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.shows_dismissed = tool_button("", "List the dismissed problems too", "Dismissed", checkable=True)
        self.shows_dismissed.toggled.connect(self._present)
        self.tree = tree("Problem", "Line", "Frame", indentation=0)
        self.tree.currentItemChanged.connect(self._explain)
        self.tree.itemClicked.connect(self._show_line)
        self.tree.itemActivated.connect(self._go_to_frame)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("About the selected problem")
        self.go = tool_button("step-into", "Go to that frame, and stop on the problem's line", "Go to frame")
        self.go.clicked.connect(self._go_to_frame)
        self.dismiss = tool_button("", "Leave this problem out from now on for this game, or bring it back", "Dismiss")
        self.dismiss.clicked.connect(self._dismiss_or_restore)
        self._body = QSplitter(childrenCollapsible=False)
        self._body.addWidget(self.tree)
        self._body.addWidget(self.details)
        self._body.setSizes([400, 600])
        heading = row(self.check, self.progress, self.summary, self.go, self.dismiss, self.shows_dismissed)
        heading.setStretch(2, 1)
        self.setFocusProxy(self.tree)
        stack(self, heading, self._body, grows=self._body)
        self.progress.hide()
        self._present()

    @property
    def selected(self) -> ProblemView | None:
        index = self.tree.currentIndex().row()
        return self._listed[index] if 0 <= index < len(self._listed) else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() >= _SIDE_BY_SIDE_WIDTH
        orientation = Qt.Orientation.Horizontal if is_wide else Qt.Orientation.Vertical
        if orientation != self._body.orientation():
            self._body.setOrientation(orientation)
            self._body.setSizes([400, 600])

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self._present()

    def refresh(self, status: Status) -> None:
        self._is_checking = status.diagnosing is not None
        self.progress.setVisible(self._is_checking)
        self.progress.setValue(round((status.diagnosing or 0) * 100))
        self.check.setText("Cancel" if self._is_checking else "Check")
        self.check.setEnabled(not status.loading)
        self._summarise()
        self._queries.ask(ProblemsQuery(), status.revision)

    def _arrived(self, view: ProblemsView) -> None:
        is_new = view._replace(is_current=False) != self._view._replace(is_current=False)
        self._view = view
        if is_new:
            self._present()
        self._summarise()

    def _present(self) -> None:
        selected = self.selected
        problems = self._view.problems
        self._listed = [each for each in problems if self.shows_dismissed.isChecked() or not each.is_dismissed]
        self.shows_dismissed.setVisible(any(problem.is_dismissed for problem in problems))
        self.tree.clear()
        for problem in self._listed:
            place = f"{os.path.basename(problem.file)}:{problem.line}"
            item = QTreeWidgetItem(
                self.tree, [problem.kind[:1].upper() + problem.kind[1:], place, f"{problem.frame:,}"]
            )
            item.setToolTip(KIND, tooltip(problem.seen))
            item.setToolTip(LINE, tooltip(f"{problem.file}:{problem.line}"))
            for column in (KIND, LINE, FRAME) if problem.is_dismissed else ():
                item.setForeground(column, QColor(self.theme.dim))
            if self.tree.currentItem() is None or (selected is not None and _key(selected) == _key(problem)):
                self.tree.setCurrentItem(item)
        for column in (KIND, LINE) if self._listed else ():
            self.tree.setColumnWidth(column, self.tree.sizeHintForColumn(column) + _COLUMN_GAP)
        self._explain()
        self._summarise()

    def _summarise(self) -> None:
        view = self._view
        count = sum(not problem.is_dismissed for problem in view.problems)
        if self._is_checking:
            text = "Replaying the history..."
        elif view.checked_until is None:
            text = "It could not be checked." if view.notes else "Not checked yet."
        else:
            text = f"{counted(count, 'problem') if count else 'No problems'} in {counted(view.checked_until, 'frame')}"
            text += "." if view.is_current else ". The history has changed since."
        self.summary.setText(self._error or text)
        restyle(self.summary, "tone", "bad" if self._error else "warning" if view.notes else "dim")

    def _explain(self) -> None:
        problem = self.selected
        parts = [] if problem is None else [problem.seen, f"Why it matters: {problem.why}", f"Fix: {problem.fix}"]
        self.details.setPlainText("\n".join([*parts, *self._view.notes]))
        self.details.setPlaceholderText(
            "Mistakes that the game really made are listed here, once it has been paused for a moment."
            if self._view.checked_until is None
            else ""
        )
        self.go.setText("Go to frame" if problem is None else f"Go to frame {problem.frame:,}")
        self.dismiss.setText("Restore" if problem is not None and problem.is_dismissed else "Dismiss")
        self.go.setEnabled(problem is not None)
        self.dismiss.setEnabled(problem is not None)

    def _check_or_stop(self) -> None:
        self._send("stopDiagnosis" if self._is_checking else "startDiagnosis")

    def _show_line(self) -> None:
        if (problem := self.selected) is not None:
            self.source_requested.emit(problem.file, problem.line)

    def _go_to_frame(self) -> None:
        """Stop on the problem's line. If that frame does not run it, stand after the frame."""
        if (problem := self.selected) is None:
            return
        frame = str(problem.frame)

        def fall_back(reply: Reply) -> None:
            if not reply.ok and reply.error != "cancelled":
                self._send("seek", frame)

        self._show_line()
        self._error = ""
        if problem.frame:
            place = f"{problem.file}:{problem.line}"
            self.target.send("seekLine", frame, place, source=Source.TRANSPORT, on_reply=fall_back)
        else:
            self._send("seek", frame)

    def _dismiss_or_restore(self) -> None:
        if (problem := self.selected) is not None:
            verb = "restoreProblem" if problem.is_dismissed else "dismissProblem"
            self._send(verb, f"{problem.file}:{problem.line} {problem.kind}")

    def _send(self, *words: str) -> None:
        self.target.send(*words, on_reply=self._replied)

    def _replied(self, reply: Reply) -> None:
        self._error = reply.error[:1].upper() + reply.error[1:]


def _key(problem: ProblemView) -> tuple[str, str, int]:
    return problem.kind, problem.file, problem.line
