"""The Subsystems panel, which shows each boot step's state, time and details."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem

from framescope.engine.target.protocol import Status, Target
from framescope.engine.target.queries import SubsystemsQuery, SubsystemView

from ..common.controls import label, row, stack, tooltip, tree
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme

NAME, STATE, TIME, WATERFALL, DETAIL = range(5)

_BAR = Qt.ItemDataRole.UserRole
_STATE_COLORS = {"ok": "good", "degraded": "warning", "failed": "bad", "pending": "dim", "skipped": "dim"}


class _Waterfall(QStyledItemDelegate):
    """Draws each boot step's time as a bar."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if bar := index.data(_BAR):
            start, length, color = bar
            cell = QRectF(option.rect).adjusted(4, 4, -6, -4)
            span = QRectF(cell.left() + start * cell.width(), cell.top(), max(2, length * cell.width()), cell.height())
            painter.fillRect(span, QColor(color))


class SubsystemsPanel(Panel):
    """Lists the boot steps, each with its details."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._steps_arrived)
        self._shown: list[SubsystemView] = []
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.tree = tree("Subsystem", "State", "ms", "Timeline", "Detail")
        self.tree.setItemDelegateForColumn(WATERFALL, _Waterfall(self))
        for column, characters in ((NAME, 24), (STATE, 11), (TIME, 7), (WATERFALL, 13)):
            self.tree.setColumnWidth(column, characters * self.fontMetrics().horizontalAdvance("0"))
        self.summary = label(tone="dim")
        self.summary.setMinimumWidth(1)
        stack(self, self.tree, row(self.summary, margins=(8, 3, 6, 3)), grows=self.tree)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        shown = self._shown
        self._shown = []
        self._present(shown)

    def refresh(self, status: Status) -> None:
        self._queries.poll(SubsystemsQuery())

    def _steps_arrived(self, steps: list[SubsystemView]) -> None:
        if steps != self._shown:
            self._present(steps)

    def _present(self, steps: list[SubsystemView]) -> None:
        previous = self._shown
        self._shown = steps
        if [replace(step, facts=()) for step in previous] == [replace(step, facts=()) for step in steps]:
            for before, step in zip(previous, steps, strict=True):
                if before.facts != step.facts:
                    self._list_facts(self.rows[step.name], step)
            return
        if list(self.rows) != [
            step.name for step in steps[: len(self.rows)]
        ]:  # A restart has removed the game's own steps.
            self.tree.clear()
            self.rows.clear()
        engine_step_count = next((number for number, step in enumerate(steps, 1) if step.name == "scene"), len(steps))
        span = max((step.began_ms + step.ms for step in steps[:engine_step_count]), default=0) or 1
        for number, step in enumerate(steps, 1):
            if step.name not in self.rows:
                prefix = str(number) if number <= engine_step_count else "   "  # The game's own steps have no number.
                self.rows[step.name] = QTreeWidgetItem(self.tree, [f"{prefix}  {step.name}"])
                self.rows[step.name].setToolTip(NAME, tooltip(step.name))
            item = self.rows[step.name]
            has_run = step.state not in ("pending", "skipped")
            color = getattr(self.theme, _STATE_COLORS[step.state])
            item.setText(STATE, f"● {step.state}")
            item.setForeground(STATE, QColor(color))
            item.setText(TIME, f"{step.ms:.1f}" if has_run else "")
            item.setTextAlignment(TIME, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            bar = (step.began_ms / span, step.ms / span, self.theme.accent if step.state == "ok" else color)
            item.setData(WATERFALL, _BAR, bar if has_run and step.began_ms <= span else None)
            item.setText(DETAIL, step.detail)
            item.setToolTip(DETAIL, tooltip(step.detail))
            self._list_facts(item, step)
        failed = next((step for step in steps[:engine_step_count] if step.state == "failed"), None)
        total_ms = sum(step.ms for step in steps[:engine_step_count])
        total = f"Boot took {total_ms:.0f} ms. Open a row for its details."
        self.summary.setText(f"{failed.name} failed: {failed.detail}" if failed else total)
        if failed:
            self.tree.scrollToItem(self.rows[failed.name])

    @staticmethod
    def _list_facts(item: QTreeWidgetItem, step: SubsystemView) -> None:
        """Update a step's details. Rows are reused, because some change constantly and may be selected."""
        while item.childCount() > len(step.facts):
            item.takeChild(item.childCount() - 1)
        for index, (name, value) in enumerate(step.facts):
            parts = value.split() if name == "extensions" else []
            fact = item.child(index) or QTreeWidgetItem(item)
            text = f"{name}: {len(parts) if parts else value}"
            if fact.text(0) == text:
                continue
            fact.setText(0, text)
            fact.setFirstColumnSpanned(True)
            fact.takeChildren()
            for part in parts:
                QTreeWidgetItem(fact, [part]).setFirstColumnSpanned(True)
