"""The Traceback panel, which shows the game's exception, its stack, and each stack frame's source and locals."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QSizePolicy, QSplitter, QTreeWidgetItem

from framescope.engine.target.protocol import Failure, Source, Status, Target

from ..common.code_view import CodeView
from ..common.controls import label, restyle, row, stack, tool_button, tooltip, tree
from ..common.panel import Panel
from ..common.theme import Theme

_MAX_SUMMARY_LENGTH = 400


class TracebackPanel(Panel):
    """Shows the game's failure, with the source and locals of the selected stack frame."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._failure: Failure | None = None
        self.summary = label()
        self.summary.setWordWrap(True)
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.copy = tool_button("copy", "Copy the whole traceback")
        self.copy.clicked.connect(self._copy)
        self.restart = tool_button("restart", "Load the game again from its files (F9)", "Restart")
        self.restart.clicked.connect(self._restart)
        self.frames = tree(indentation=0)
        self.frames.currentItemChanged.connect(self._show_source)
        self.source = CodeView()
        self.source.setPlaceholderText("The source of this stack frame is not available.")
        # The pane is narrow, and a line may be deeply indented.
        self.source.setLineWrapMode(CodeView.LineWrapMode.WidgetWidth)
        self.source.setTabStopDistance(2 * self.source.fontMetrics().horizontalAdvance(" "))
        self.locals = tree("Local", "Value", indentation=0)
        self._body = QSplitter()
        self._body.addWidget(self.frames)
        self._body.addWidget(self.source)
        self._body.addWidget(self.locals)
        self._body.setSizes([200, 540, 260])
        policy = self._body.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._body.setSizePolicy(policy)
        heading = row(self.summary, self.copy, self.restart, margins=(8, 5, 6, 5))
        heading.setStretch(0, 1)
        stack(self, heading, self._body, grows=self._body)
        self._present(None)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.source.set_theme(theme)

    def refresh(self, status: Status) -> None:
        if status.failure != self._failure:
            self._present(status.failure)

    def _present(self, failure: Failure | None) -> None:
        self._failure = failure
        summary = " ".join(failure.summary.split()) if failure else "If the game raises an exception, it is shown here."
        if len(summary) > _MAX_SUMMARY_LENGTH:
            summary = summary[:_MAX_SUMMARY_LENGTH] + "..."
        self.summary.setText(summary)
        restyle(self.summary, "tone", "bad" if failure else "dim")
        self.copy.setEnabled(failure is not None)
        self.frames.clear()
        self._body.setVisible(bool(failure and failure.frames))
        if failure is None:
            return
        for frame in failure.frames:
            item = QTreeWidgetItem(self.frames, [f"{frame.function}  {os.path.basename(frame.file)}:{frame.line}"])
            item.setToolTip(0, tooltip(f"{frame.file}:{frame.line}"))
            self.frames.setCurrentItem(item)

    def _show_source(self) -> None:
        index = self.frames.currentIndex().row()
        if self._failure is not None and 0 <= index < len(self._failure.frames):
            frame = self._failure.frames[index]
            self.source.show_text(frame.source, first_line=frame.first_line)
            if frame.source:
                self.source.mark(frame.line, "bad")
            self.locals.clear()
            self.locals.setVisible(bool(frame.locals))
            for name, text in frame.locals:
                QTreeWidgetItem(self.locals, [name, text]).setToolTip(1, tooltip(text))
            self.locals.resizeColumnToContents(0)

    def _copy(self) -> None:
        if self._failure is not None:
            QApplication.clipboard().setText(self._failure.text or self._failure.summary)

    def _restart(self) -> None:
        self.target.send("restart", source=Source.TRANSPORT)
