"""The form that starts a sweep. It fills itself in from what the user last changed and selected."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QGridLayout, QLineEdit, QSpinBox, QWidget

from framescope.engine.compare.queries import MAX_SWEEP_COUNT, SuggestSweepQuery, SweepArguments, SweepSuggestion
from framescope.engine.target.protocol import Status, Target

from ...common.completing_field import ExpressionChooser
from ...common.controls import EntryField, label, row, tool_button, tooltip
from ...common.query_client import QueryClient

_LIST_WIDTH = 440  # A number is described by its line of code, which is wider than the panel.
_LIST_ROWS = 15


class SweepForm(QWidget):
    """Holds the arguments of `sweep`. What the user has typed stays until the suggestion for that field changes."""

    submitted = Signal()

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._suggestions = QueryClient(self, target, self._suggestion_arrived)
        self._suggested = SweepSuggestion(SweepArguments())
        self._chosen_name = ""  # by the user, since the last sweep
        self._sweeps_done = 0
        self._revision: object = None
        self.name = self._chooser(_searchable_list(), "Cvar", "The cvar to vary")
        self.name.textActivated.connect(lambda text: self.choose(self._name_for(text)))
        self.start = self._field(EntryField(), "From", "The first value")
        self.end = self._field(EntryField(), "To", "The last value")
        self.count = QSpinBox(minimum=1, maximum=MAX_SWEEP_COUNT, value=SweepArguments().runs)
        self.count.setAccessibleName("Count")
        self.count.setToolTip(tooltip("How many evenly spaced values to try"))
        self.expression = self._chooser(ExpressionChooser(target), "Expression", "What to plot, such as player.rect.y")
        self.button = tool_button("play", "Play the loop once for each value", "Sweep")
        self.button.clicked.connect(self.submitted)
        for field in (self.start, self.end, self.expression.lineEdit()):
            assert field is not None
            field.returnPressed.connect(self.button.click)

        no_margins = (0, 0, 0, 0)
        values = row(self.start, label("to", "dim"), self.end, label("values", "dim"), self.count, margins=no_margins)
        plotted = row(self.expression, self.button, margins=no_margins)
        plotted.setStretch(0, 1)
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 6, 4)
        grid.setSpacing(4)
        for index, (title, line) in enumerate(
            (("Vary", row(self.name, margins=no_margins)), ("From", values), ("Plot", plotted))
        ):
            grid.addWidget(label(title, "dim"), index, 0)
            grid.addLayout(line, index, 1)
        grid.setColumnStretch(1, 1)
        self.setFocusProxy(self.start)

    def arguments(self) -> SweepArguments:
        """Return what the fields hold."""
        return SweepArguments(
            self._name_for(self.name.currentText()),
            self.start.text().strip(),
            self.end.text().strip(),
            self.count.value(),
            self.expression.currentText().strip(),
        )

    def choose(self, name: str) -> None:
        """Fill the form in for the cvar NAME."""
        self._chosen_name = name
        self._show_name(name)
        self._ask()

    def refresh(self, status: Status) -> None:
        self.button.setEnabled(status.loop is not None and status.search is None)
        if status.sweeps_done != self._sweeps_done:
            self._sweeps_done = status.sweeps_done
            self._chosen_name = ""
        self._revision = status.attempts_serial, status.selected, status.has_watches, status.loading
        self._ask()

    def _ask(self) -> None:
        self._suggestions.ask(SuggestSweepQuery(self._chosen_name), self._revision)

    def _suggestion_arrived(self, suggestion: SweepSuggestion) -> None:
        before = self._suggested
        name = self.arguments().name
        self._suggested = suggestion
        if suggestion.cvars != before.cvars:
            _set_choices(self.name, tuple(title for title, _ in suggestion.cvars))
            self._show_name(name)
        if suggestion.expressions != before.expressions:
            _set_choices(self.expression, suggestion.expressions)
        arguments = suggestion.arguments
        if arguments.expression != before.arguments.expression:
            self.expression.setEditText(arguments.expression)
        if arguments.name and arguments._replace(expression="") != before.arguments._replace(expression=""):
            self._show_name(arguments.name)
            self.start.setText(arguments.start)
            self.end.setText(arguments.end)
            self.count.setValue(arguments.runs)

    def _name_for(self, text: str) -> str:
        """Return the cvar that TEXT is the title of. Any other text is a name as it stands."""
        return dict(self._suggested.cvars).get(text, text.strip())

    def _show_name(self, name: str) -> None:
        self.name.setEditText(next((title for title, other in self._suggested.cvars if other == name), name))
        self.name.setToolTip(tooltip(name))

    def _field(self, field: QLineEdit, name: str, tip: str) -> QLineEdit:
        field.setAccessibleName(name)
        field.setToolTip(tooltip(tip))
        field.setMinimumWidth(40)
        return field

    def _chooser(self, chooser: QComboBox, name: str, tip: str) -> QComboBox:
        """Set up CHOOSER, a list of suggestions that also takes any text."""
        field = chooser.lineEdit()
        assert field is not None
        self._field(field, name, tip)
        chooser.setPlaceholderText(tip)
        chooser.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        chooser.view().setMinimumWidth(_LIST_WIDTH)
        chooser.setMaxVisibleItems(_LIST_ROWS)
        return chooser


def _searchable_list() -> QComboBox:
    """Return a list that narrows to the entries which contain what is typed."""
    chooser = QComboBox()
    chooser.setLineEdit(EntryField())
    completer = chooser.completer()
    assert completer is not None
    completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    return chooser


def _set_choices(chooser: QComboBox, choices: tuple[str, ...]) -> None:
    text = chooser.currentText()
    chooser.clear()
    chooser.addItems(choices)
    chooser.setEditText(text)
