"""Text fields that complete on Tab. A panel that takes an expression or a path uses `ExpressionField(target)`."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QCompleter
from shiboken6 import isValid

from framescope.engine.target.protocol import Query, Target
from framescope.engine.target.queries import Completions, ExpressionCompletionsQuery

from .controls import EntryField
from .theme import fixed_font

_MAX_LIST_WIDTH = 500
_LIST_MARGIN = 16


class CompletingField(EntryField):
    """Completes the word before the cursor on Tab, and lists the choices if there are several."""

    def __init__(self, target: Target, query_for: Callable[[str], Query[Completions]]) -> None:
        super().__init__()
        self._target = target
        self._query_for = query_for
        self._listed = Completions()
        self._model = QStringListModel(self)
        self.suggestions = QCompleter(self._model, self)
        self.suggestions.setWidget(self)
        self.suggestions.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.suggestions.activated[str].connect(self._choose)  # type: ignore[index]
        self.setFont(fixed_font())
        self.textEdited.connect(self._narrow_list)

    def focusNextPrevChild(self, next: bool) -> bool:
        if next:  # Tab then comes to `keyPressEvent`.
            return False
        return super().focusNextPrevChild(next)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        popup = self._popup
        is_enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if popup.isVisible() and popup.currentIndex().isValid() and (is_enter or key == Qt.Key.Key_Tab):
            popup.hide()
            self._choose(popup.currentIndex().data())
        elif key == Qt.Key.Key_Tab:
            self.tab_pressed()
        else:
            if is_enter or key in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End):
                popup.hide()  # The list is for the word at the cursor.
            super().keyPressEvent(event)
            if is_enter:
                event.accept()  # Otherwise the list would take the key as well.

    def tab_pressed(self) -> None:
        """Complete the word before the cursor."""
        self._ask(self._complete)

    def nothing_to_complete(self) -> None:
        """Called when Tab has found no word."""

    @property
    def _popup(self) -> QAbstractItemView:
        popup = self.suggestions.popup()
        assert popup is not None
        return popup

    def _split_at_cursor(self) -> tuple[str, str]:
        # Qt counts in UTF-16, where an emoji is two.
        units = self.text().encode("utf-16-le", "surrogatepass")
        before = units[: 2 * self.cursorPosition()].decode("utf-16-le", "surrogatepass")
        return before, self.text()[len(before) :]

    def _ask(self, on_answer: Callable[[Completions], None]) -> None:
        asked_at = self._split_at_cursor()
        self._target.query(self._query_for(asked_at[0]), partial(self._answered, asked_at, on_answer))

    def _answered(
        self, asked_at: tuple[str, str], on_answer: Callable[[Completions], None], completions: Completions
    ) -> None:
        if isValid(self) and asked_at == self._split_at_cursor():  # The user may have typed on while the game answered.
            on_answer(completions)

    def _complete(self, completions: Completions) -> None:
        if not completions.words:
            self.nothing_to_complete()
            return
        self._replace_before_cursor(completions.extend(self._split_at_cursor()[0]))
        if len(completions.words) == 1:
            self._popup.hide()
        elif self.hasFocus():
            self._show_list(completions)

    def _narrow_list(self) -> None:
        if self._popup.isVisible():
            self._ask(self._update_list)

    def _update_list(self, completions: Completions) -> None:
        if self._popup.isVisible():
            self._show_list(completions)

    def _show_list(self, completions: Completions) -> None:
        self._listed = completions
        self._model.setStringList(list(completions.words))
        popup = self._popup
        popup.setFont(self.font())
        metrics = self.fontMetrics()
        area = self.rect()
        typed = self._split_at_cursor()[0][len(completions.head) :]
        area.setLeft(max(0, self.cursorRect().left() - metrics.horizontalAdvance(typed)))
        widest = max(map(metrics.horizontalAdvance, completions.words), default=0)
        area.setWidth(min(_MAX_LIST_WIDTH, widest + popup.verticalScrollBar().sizeHint().width() + _LIST_MARGIN))
        self.suggestions.complete(area)
        popup.setCurrentIndex(self._model.index(-1))

    def _choose(self, word: str) -> None:
        self._replace_before_cursor(self._listed.with_word(word))

    def _replace_before_cursor(self, text: str) -> None:
        self._popup.hide()
        if text != self._split_at_cursor()[0]:
            self.setSelection(0, self.cursorPosition())
            self.insert(text)  # Unlike `setText`, this can be undone.


class ExpressionField(CompletingField):
    """Takes an expression or an object's path. Where there is nothing to complete, Tab moves the focus as usual."""

    def __init__(self, target: Target, has_source_line: bool = False) -> None:
        """With HAS_SOURCE_LINE, a FILE:LINE comes before the expression."""
        super().__init__(target, partial(ExpressionCompletionsQuery, has_source_line=has_source_line))
        self.setAccessibleName("Expression")

    def tab_pressed(self) -> None:
        text = self.text()
        if self.hasSelectedText() or not text[-1:].strip():  # Tabbing into a field selects its text.
            self.nothing_to_complete()
        else:
            super().tab_pressed()

    def nothing_to_complete(self) -> None:
        if self.hasFocus():
            self.window().focusNextChild()


class ExpressionChooser(QComboBox):
    """An `ExpressionField` with a list of suggestions."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.setLineEdit(ExpressionField(target))
        self.setCompleter(None)  # type: ignore[arg-type]

    def focusNextPrevChild(self, next: bool) -> bool:
        if next:  # It has the focus in its field's place, and passes Tab on only if this refuses it.
            return False
        return super().focusNextPrevChild(next)
