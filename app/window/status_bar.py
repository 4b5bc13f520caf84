"""The window's status bar."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStatusBar, QToolButton

from framescope.engine.target.protocol import Reply, Source, Status, Target, counted
from framescope.widgets.common.controls import label, restyle, tool_button, tooltip
from framescope.widgets.common.notice_bar import NoticeBar

_MESSAGE_MS = 8000


class StatusBar(QStatusBar):
    """Shows the replies to the window's commands, the debugger's notice, and the state of the engine and the game."""

    panel_requested = Signal(str)  # with the panel's id

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target
        self._game_summary = label(tone="dim")
        self.notice = NoticeBar(self.transport_command)
        self._subsystem_states: tuple[tuple[str, str], ...] | None = None
        self.problems = self._panel_button("problems", "Mistakes that the game has made. Click to open Problems.")
        self.subsystems = self._panel_button("subsystems", "")
        self.events = self._panel_button("events", "The events that wait for a frame. Click to open Events.")
        # While the game runs the count keeps changing, and must not move its neighbours.
        self.events.setMinimumWidth(self.fontMetrics().horizontalAdvance(" 000 events queued "))
        for widget in (self.notice, self.problems, self.subsystems, self.events, self._game_summary):
            self.addPermanentWidget(widget)
        self.setSizeGripEnabled(False)

    def command(self, *words: str) -> None:
        """Send a command, and show its reply."""
        self._target.send(*words, on_reply=self.show_reply)

    def transport_command(self, *words: str) -> None:
        """Send a command in the transport's queue, where no panel's command can delay it, and show its reply."""
        self._target.send(*words, source=Source.TRANSPORT, on_reply=self.show_reply)

    def show_reply(self, reply: Reply) -> None:
        """Show a reply's error or text for a few seconds."""
        message = reply.error or reply.text
        if message:
            self.showMessage(" ".join(message.split()), _MESSAGE_MS)

    def present(self, status: Status) -> None:
        """Update everything but the reply."""
        size = "{}x{} ".format(*status.size) if min(status.size) > 0 else ""
        parts = (status.note, f"{size}{status.kind} game", f"seed {status.seed} ")
        self._game_summary.setText(" · ".join(part for part in parts if part))
        self.notice.present(status)
        text, tone = summarise_problems(status)
        self.problems.setText(text)
        restyle(self.problems, "tone", tone)
        dropped = f", {status.dropped_events:,} dropped" if status.dropped_events else ""
        self.events.setText(f"{counted(status.pending_events, 'event')} queued{dropped}")
        restyle(self.events, "tone", "bad" if dropped else "dim")
        if status.subsystems != self._subsystem_states:
            self._subsystem_states = status.subsystems
            self._show_subsystems(status.subsystems)

    def _show_subsystems(self, states: tuple[tuple[str, str], ...]) -> None:
        text, tone = summarise_subsystems(states)
        self.subsystems.setText(f"● {text}")
        restyle(self.subsystems, "tone", tone)
        problems = [f"{name}: {state}" for name, state in states if state in ("failed", "degraded")]
        self.subsystems.setToolTip(tooltip(*problems, "Click to open Subsystems."))

    def _panel_button(self, panel_id: str, tip: str) -> QToolButton:
        button = tool_button("", tip)
        button.setAccessibleName(f"Open the {panel_id} panel")
        button.setProperty("slim", True)
        button.setFixedHeight(self.fontMetrics().height() + 2)
        button.setCursor(Qt.CursorShape.PointingHandCursor)
        button.clicked.connect(partial(self._request_panel, panel_id))
        return button

    def _request_panel(self, panel_id: str, _checked: bool = False) -> None:
        self.panel_requested.emit(panel_id)


def summarise_problems(status: Status) -> tuple[str, str]:
    """Return a text and a tone for the count of problems."""
    if status.diagnosing is not None:
        return f"Checking {status.diagnosing:.0%}", "dim"
    if status.problem_count is None:
        return "Problems", "dim"
    return (counted(status.problem_count, "problem"), "warning") if status.problem_count else ("No problems", "dim")


def summarise_subsystems(states: tuple[tuple[str, str], ...]) -> tuple[str, str]:
    """Return a text and a tone for the worst of the boot steps' STATES."""

    def names_in(wanted: str) -> list[str]:
        return [name for name, state in states if state == wanted]

    if failed := names_in("failed"):
        return f"{failed[0]} failed", "bad"
    if pending := names_in("pending"):
        return f"Starting {pending[0]}", "accent"
    if degraded := names_in("degraded"):
        subject = degraded[0] if len(degraded) == 1 else counted(len(degraded), "subsystem")
        return f"{subject} degraded", "warning"
    return "Subsystems ok", "good"
