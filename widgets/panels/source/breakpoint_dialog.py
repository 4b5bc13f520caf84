"""The dialog that gives a line's breakpoint a condition, a hit count or a message."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget
from shiboken6 import isValid

from framescope.engine.debugger.queries import BreakOptions, BreakpointView
from framescope.engine.target.protocol import Reply, Target

from ...common.controls import label


class BreakpointDialog(QDialog):
    """Sets the breakpoint at one line. It stays open, with the reason, if the engine refuses that."""

    def __init__(self, parent: QWidget, target: Target, file: str, line: int, present: BreakpointView | None) -> None:
        super().__init__(parent)
        self._target = target
        self._place = f"{file}:{line}"
        self.setWindowTitle(f"Breakpoint at {os.path.basename(file)}:{line}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        options = BreakOptions() if present is None else present.options
        self.condition = QLineEdit(options.condition, placeholderText="self.vy > 5")
        self.hit = QLineEdit(options.hit, placeholderText="3 is the third hit, >=3 from then on, %3 every third")
        self.message = QLineEdit(options.message, placeholderText="Logged in place of stopping: vy is {self.vy}")
        self.problem = label(tone="bad")
        self.problem.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self._send)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("&Condition", self.condition)
        form.addRow("&Hit count", self.hit)
        form.addRow("&Message", self.message)
        form.addRow(self.problem)
        form.addRow(buttons)

    def _send(self) -> None:
        options = BreakOptions(self.condition.text(), self.hit.text(), self.message.text())
        self._target.send("breakAt", f"{self._place} {options}", on_reply=self._show_reply)

    def _show_reply(self, reply: Reply) -> None:
        if not isValid(self):
            return
        self.problem.setText(reply.error)
        self.resize(self.width(), self.heightForWidth(self.width()))
        if reply.ok:
            self.accept()
