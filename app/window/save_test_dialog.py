"""The dialog of File > Save as Test."""

import os
from functools import partial
from typing import Any

import shiboken6
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFrame,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from framescope.engine.target.protocol import Reply, Source, Target
from framescope.engine.testing.queries import COMPARISONS, NO_CHECKS
from framescope.widgets.common.completing_field import ExpressionField
from framescope.widgets.common.controls import EntryField, label, restyle, row

_HEADINGS = ("", "Expression", "Is now", "Must be", "")
_NO_MARGINS = (0, 0, 0, 0)


class CheckRow:
    """One assertion: an expression, its present value, and the value that the test is to expect."""

    def __init__(self, target: Target, expression: str = "") -> None:
        self.is_included = QCheckBox()
        self.expression = ExpressionField(target)
        self.now = label(tone="dim")
        self.comparison = QComboBox()
        self.expected = EntryField()
        self._target = target
        self._evaluated = expression
        self.is_included.setAccessibleName("Include this check")
        self.comparison.setAccessibleName("Comparison")
        self.expected.setAccessibleName("Expected value")
        self.is_included.setChecked(True)
        self.expression.setMaxLength(self.expected.maxLength())
        self.expression.setText(expression)
        self.expression.setCursorPosition(0)
        self.now.setMinimumWidth(1)  # So that a long value is elided, and does not widen the dialog.
        self.comparison.addItems(COMPARISONS)
        self.expression.textEdited.connect(self._forget_value)
        self.expression.editingFinished.connect(self._evaluate)
        self.expression.returnPressed.connect(lambda: self.expected.setFocus())
        self.expected.textEdited.connect(lambda: self.is_included.setChecked(True))

    @property
    def widgets(self) -> tuple[QWidget, ...]:
        return self.is_included, self.expression, self.now, self.comparison, self.expected

    @property
    def words(self) -> list[str]:
        """The check as `saveTest` takes it. There are none if it is left out."""
        if not (self.is_included.isChecked() and self.expression.text().strip()):
            return []
        return [self.expression.text(), self.comparison.currentText(), self.expected.text()]

    def show_value(self, literal: str, error: str) -> None:
        """Show the present value or its error. It is also the expected one, until the user has typed another."""
        self.now.setText(error or literal)
        restyle(self.now, "tone", "warning" if error else "dim")
        if not self.expected.isModified():
            self.expected.setText(literal)
            self.expected.setCursorPosition(0)
            if self.expected.hasFocus():
                self.expected.selectAll()
            self.is_included.setChecked(not error)

    def _forget_value(self) -> None:
        """Clear what came of the old expression, so that it cannot be saved with the new one."""
        self._evaluated = ""
        self.show_value("", "")

    def _evaluate(self) -> None:
        expression = self.expression.text()
        if expression != self._evaluated and expression.strip():
            self._evaluated = expression
            on_reply = partial(self._take_value, expression)
            self._target.send("valueOf", expression, source=Source.TRANSPORT, on_reply=on_reply)

    def _take_value(self, expression: str, reply: Reply) -> None:
        if expression == self._evaluated and shiboken6.isValid(self.now):  # The dialog may have been closed.
            self.show_value(reply.text, reply.error)


class SaveTestDialog(QDialog):
    """Lets the user edit what `draftTest` has given, and then sends `saveTest`. It stays open if that fails."""

    saved = Signal(Reply)

    def __init__(self, parent: QWidget, target: Target, draft: dict[str, Any]) -> None:
        super().__init__(parent)
        self.rows: list[CheckRow] = []
        self.file = QLineEdit(draft["file"])
        self.error = _paragraph("", "bad")
        self.add_button = QPushButton("Add a Check")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        self._target = target
        self._grid = QGridLayout()
        self._scroller = QScrollArea()
        self.setWindowTitle("Save as Test")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.file.setAccessibleName("The test's file")
        self._lay_out(draft)
        for check in draft["checks"]:
            self._add_row(check["expression"]).show_value(check["value"], check["error"])
        if self.rows:
            self.rows[0].expected.setFocus()
            self.rows[0].expected.selectAll()
        else:
            self._add_empty_row()
        self.add_button.clicked.connect(self._add_empty_row)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)

    def _lay_out(self, draft: dict[str, Any]) -> None:
        table = QWidget()
        column = QVBoxLayout(table)
        column.setContentsMargins(*_NO_MARGINS)
        column.addLayout(self._grid)
        column.addStretch()
        for index, (heading, stretch) in enumerate(zip(_HEADINGS, (0, 4, 3, 0, 3), strict=True)):
            self._grid.addWidget(label(heading, "dim"), 0, index)
            self._grid.setColumnStretch(index, stretch)
        self._scroller.setWidget(table)
        self._scroller.setWidgetResizable(True)
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        browse = QPushButton("Browse...")
        browse.clicked.connect(self._browse)
        for button in (self.add_button, browse):
            button.setAutoDefault(False)

        layout = QVBoxLayout(self)
        introduction = (
            f"The test replays your input up to frame {draft['frame']:,}, on the game as it is when the test runs. "
            "To catch a bug, change each wrong value to what it should be, and untick those that a fix may change."
        )
        layout.addWidget(_paragraph(introduction))
        layout.addWidget(self._scroller, stretch=1)
        layout.addLayout(row(self.add_button, None, margins=_NO_MARGINS))
        if draft["crash"]:
            layout.addWidget(
                _paragraph(f"It then runs the next frame, which must not fail again: {draft['crash'][:300]}")
            )
        for note in draft["notes"]:
            layout.addWidget(_paragraph(note, "warning"))
        layout.addLayout(row(label("File"), self.file, browse, margins=_NO_MARGINS))
        layout.addWidget(_paragraph("The input is saved beside it, as a recording.", "dim"))
        layout.addWidget(self.error)
        layout.addWidget(self.buttons)
        self.error.hide()
        self.resize(760, 400)

    def _add_row(self, expression: str) -> CheckRow:
        check = CheckRow(self._target, expression)
        previous: QWidget = self.rows[-1].expected if self.rows else self._scroller
        self.rows.append(check)
        for index, widget in enumerate(check.widgets):
            self._grid.addWidget(widget, len(self.rows), index)
            if widget is not check.now:
                self.setTabOrder(previous, widget)
                previous = widget
        return check

    def _add_empty_row(self) -> None:
        field = self._add_row("").expression
        field.setPlaceholderText("An expression, as for a watch")
        field.setFocus()
        QTimer.singleShot(0, field, partial(self._scroller.ensureWidgetVisible, field))  # Once it has been laid out.

    def _browse(self) -> None:
        dialog = QFileDialog(self, "Save as Test", os.path.dirname(self.file.text()), "Python files (*.py)")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # `saveTest` replaces no file.
        dialog.selectFile(os.path.basename(self.file.text()))
        dialog.fileSelected.connect(self.file.setText)
        dialog.open()

    def _save(self) -> None:
        checks = [word for check in self.rows for word in check.words] or [NO_CHECKS]
        self.buttons.setEnabled(False)
        self._target.send("saveTest", self.file.text(), *checks, source=Source.TRANSPORT, on_reply=self._take_reply)

    def _take_reply(self, reply: Reply) -> None:
        if not shiboken6.isValid(self):
            return
        self.buttons.setEnabled(True)
        if reply.ok:
            self.saved.emit(reply)
            self.accept()
        else:
            self.error.setText(reply.error)
            self.error.show()


def _paragraph(text: str, tone: str = "") -> QLabel:
    paragraph = label(text, tone)
    paragraph.setWordWrap(True)
    return paragraph
