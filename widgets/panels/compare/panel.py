"""The Compare panel, which starts a sweep, and plots and lists the attempts at the loop."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QSizePolicy, QSplitter, QTreeWidgetItem
from shiboken6 import isValid

from framescope.engine.compare.queries import AttemptView, Comparison, ComparisonQuery
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import label, restyle, row, stack, tool_button, tooltip, tree
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme, icon
from .form import SweepForm
from .plot import CurvePlot, attempt_color

VALUE, LEAST, GREATEST, PIN = range(4)

_ICON_SIDE = 14
_PIN_WIDTH = 26


class ComparePanel(Panel):
    """Shows the attempts at the loop side by side. A click on one gives the game its values."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._present)
        self._comparison = Comparison()
        self._error = ""  # of the last command that was sent from here
        self.form = SweepForm(target)
        self.form.submitted.connect(self._sweep)
        self.plot = CurvePlot()
        self.plot.pointed.connect(self._highlight)
        self.plot.clicked.connect(self._take)
        self.list = tree("Value", "Least", "Greatest", "", indentation=0)
        self.list.setIconSize(QSize(_ICON_SIDE, _ICON_SIDE))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.list.setMouseTracking(True)
        self.list.viewport().installEventFilter(self)
        self.list.itemEntered.connect(lambda item: self._highlight(self._attempt_of(item).number))
        self.list.viewportEntered.connect(lambda: self._highlight(0))
        self.list.itemClicked.connect(self._clicked)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(_PIN_WIDTH)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(VALUE, QHeaderView.ResizeMode.Stretch)
        self.note = label()
        self.note.setWordWrap(True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.clear = tool_button("clear", "Remove the sweep's curves and trails, but for the pinned ones", "Clear")
        self.clear.clicked.connect(lambda: self._run("clearSweep"))
        splitter = QSplitter(Qt.Orientation.Vertical)
        for part in (self.plot, self.list):
            splitter.addWidget(part)
        splitter.setSizes([1000, 1000])
        foot = row(self.note, self.clear, margins=(8, 3, 6, 3))
        foot.setStretch(0, 1)
        stack(self, self.form, splitter, foot, grows=splitter)
        self.setFocusProxy(self.form)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.plot.set_theme(theme)
        self._present(self._comparison)

    def search_for(self, text: str) -> None:
        """Fill the form in for a sweep of the cvar named TEXT."""
        self.form.choose(text)

    def refresh(self, status: Status) -> None:
        self.form.refresh(status)
        self._queries.ask(ComparisonQuery(), status.attempts_serial)
        if not status.seeking:
            self.plot.show_cursor(status.frame)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._highlight(0)
        return False

    def _present(self, comparison: Comparison) -> None:
        if comparison != self._comparison:
            self._error = ""
        self._comparison = comparison
        self.plot.present(comparison)
        heading = self.list.headerItem()
        heading.setText(VALUE, comparison.heading or "Values")
        for column in (LEAST, GREATEST):
            heading.setToolTip(column, tooltip(comparison.expression))
        attempts = comparison.attempts
        while self.list.topLevelItemCount() > len(attempts):
            self.list.takeTopLevelItem(len(attempts))
        for index, attempt in enumerate(attempts):
            self._show_attempt(self.list.topLevelItem(index) or QTreeWidgetItem(self.list), attempt)
        self.clear.setEnabled(any(attempt.color and not attempt.is_pinned for attempt in attempts))
        self._show_note()

    def _show_attempt(self, item: QTreeWidgetItem, attempt: AttemptView) -> None:
        theme = self.theme
        swatch = QPixmap(_ICON_SIDE, _ICON_SIDE // 2)
        swatch.fill(attempt_color(attempt, theme) if attempt.color else Qt.GlobalColor.transparent)
        item.setIcon(VALUE, QIcon(swatch))
        item.setText(VALUE, attempt.label + (f"  ({attempt.problem})" if attempt.problem else ""))
        item.setForeground(VALUE, QColor(theme.bad if attempt.problem else theme.text))
        for column, number in ((LEAST, attempt.least), (GREATEST, attempt.greatest)):
            item.setText(column, "" if number is None else f"{number:.6g}")
            item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        font = self.list.font()
        font.setBold(attempt.is_present)
        changes = ", ".join(f"{name} to {text}" for name, text in attempt.changes)
        tip = "The loop plays this way now" if attempt.is_present else changes and f"Click to set {changes}"
        for column in (VALUE, LEAST, GREATEST):
            item.setFont(column, font)
            item.setToolTip(column, tooltip(tip, attempt.problem))
        item.setIcon(PIN, icon("pinned", theme.accent) if attempt.is_pinned else icon("pin", theme.dim))
        item.setToolTip(PIN, tooltip("Unpin" if attempt.is_pinned else "Pin, to keep its curve and its trail"))

    def _show_note(self) -> None:
        comparison = self._comparison
        if self._error:
            text, tone = self._error, "bad"
        elif comparison.warning:
            text, tone = comparison.warning, "warning"
        else:
            text, tone = _hint(comparison), "dim"
        self.note.setText(text)
        restyle(self.note, "tone", tone)

    def _highlight(self, number: int) -> None:
        self.plot.highlight(number)
        for index, attempt in enumerate(self._comparison.attempts):
            color = QColor(self.theme.raised if attempt.number == number else Qt.GlobalColor.transparent)
            item = self.list.topLevelItem(index)
            assert item is not None
            for column in range(self.list.columnCount()):
                item.setBackground(column, color)

    def _attempt_of(self, item: QTreeWidgetItem) -> AttemptView:
        return self._comparison.attempts[self.list.indexOfTopLevelItem(item)]

    def _clicked(self, item: QTreeWidgetItem, column: int) -> None:
        attempt = self._attempt_of(item)
        if column != PIN:
            self._take(attempt.number)
        elif attempt.is_pinned:
            self._run("unpin", str(attempt.number))
        elif self._comparison.expression or not (expression := self.form.arguments().expression):
            self._run("pin", str(attempt.number))
        else:
            self._run("pin", str(attempt.number), expression)

    def _take(self, number: int) -> None:
        attempt = next(attempt for attempt in self._comparison.attempts if attempt.number == number)
        for name, text in attempt.changes:
            self._run("set", name, text)

    def _sweep(self) -> None:
        arguments = self.form.arguments()
        if not arguments.name:
            self._show_error("Choose a cvar to vary.")
        elif not arguments.expression:
            self._show_error("Select an object, or enter an expression to plot.")
        else:
            self._run("sweep", *map(str, arguments))

    def _run(self, *words: str) -> None:
        self._show_error("")
        self.target.send(*words, on_reply=self._show_reply)

    def _show_reply(self, reply: Reply) -> None:
        if isValid(self) and not reply.ok:
            self._show_error(reply.error)

    def _show_error(self, text: str) -> None:
        self._error = text
        self._show_note()


def _hint(comparison: Comparison) -> str:
    """Say what to do next."""
    if not comparison.attempts:
        return "Shift+drag across the timeline to loop the frames that you want to compare."
    if not any(attempt.color for attempt in comparison.attempts):
        return "Sweep plays the loop once for each value."
    if not comparison.has_trails:
        return "Click a curve or a row to take it. For trails, select an object and sweep again."
    return "Click a curve or a row to take it."
