"""The transport bar: pause, back, step, speed and restart, with the frame number and the game's time."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QSpinBox, QToolBar, QToolButton, QWidget

from framescope.engine.target.protocol import Status, Target

from ..common.controls import label, restyle, tool_button, tooltip, with_system_keys
from ..common.theme import fixed_font

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0)

_TONES = {
    "Running": "good",
    "Paused": "warning",
    "Stepping": "warning",
    "At a line": "warning",
    "Seeking": "accent",
    "Searching": "accent",
    "Crashed": "bad",
    "Hung": "bad",
}


def clock_text(time_ms: int) -> str:
    """Format the game's time for display."""
    minutes, milliseconds = divmod(time_ms, 60_000)
    return f"{minutes}:{milliseconds / 1000:06.3f}"


def _state_text(status: Status) -> str:
    if status.search:
        return "Searching"
    if status.stop:
        return "At a line"
    if status.seeking and not status.loop:
        return "Seeking"
    if status.loading:
        return "Loading"
    if status.stepping:
        return "Stepping"
    return status.state.capitalize()


class TransportBar(QToolBar):
    """The toolbar that runs, pauses and steps the game."""

    count_entered = Signal()

    def __init__(self, target: Target, actions: Mapping[str, QAction], layouts: list[QAction]) -> None:
        super().__init__("Transport")
        self._target = target
        self.setObjectName("transport")
        self.setMovable(False)
        self.setIconSize(QSize(16, 16))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        self.count = QSpinBox(minimum=1, maximum=1_000_000, value=10)
        self.count.setToolTip(tooltip("The number of frames for Step N and Back N"))
        self.count.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.count.lineEdit().returnPressed.connect(self.count_entered)
        self.speed = QComboBox()
        self.speed.addItems([f"{speed:g}x" for speed in SPEEDS])
        self.speed.setToolTip(tooltip(with_system_keys("Speed (Ctrl+- and Ctrl+=)")))
        self.speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.speed.activated.connect(self._speed_chosen)
        self.state = label()
        self.frame = label()
        self.time = label()
        for readout, widest in ((self.state, "Stepping  "), (self.frame, "0000000"), (self.time, "000:00.000")):
            readout.setFont(fixed_font())
            # With a fixed width, a new text needs no new layout.
            readout.setFixedWidth(readout.fontMetrics().horizontalAdvance(widest) + 8)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._add(*(actions[name] for name in ("pause", "back_many", "back", "step", "step_many")))
        self._add(self.count, actions["restart"], None)
        self._add(label("Speed ", "dim"), self.speed, None)
        self._add(self.state, label("Frame ", "dim"), self.frame, label("Time ", "dim"), self.time, gap)
        self.layouts = tool_button("layout", "Arrange the panels for a job", "Layout")
        self.layouts.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.layouts.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.layouts.addActions(layouts)
        self._add(self.layouts, actions["screenshot"], actions["theme"])
        self._button(actions["pause"]).setMinimumWidth(self.fontMetrics().horizontalAdvance("Resume") + 44)
        for name in ("screenshot", "theme"):
            self._button(actions[name]).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        shrinkable = ("back_many", "restart", "back", "step", "step_many")  # in the order that they lose their texts
        self._shrinkable_buttons = [self._button(actions[name]) for name in shrinkable]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Take the texts off as few buttons as it takes for the whole bar to fit."""
        for button in self._shrinkable_buttons:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for button in self._shrinkable_buttons:
            if self.sizeHint().width() <= self.width():
                break
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        super().resizeEvent(event)

    def present(self, status: Status) -> None:
        """Update the bar from the status."""
        state = _state_text(status)
        self.state.setText(state)
        restyle(self.state, "tone", _TONES.get(state, "dim"))
        if not (status.seeking and status.loop):  # A loop's seek to its start would make the numbers flicker.
            self.frame.setText(str(status.frame))
            self.time.setText(clock_text(status.time_ms))
        if not self.speed.view().isVisible():
            self.speed.setPlaceholderText(f"{status.speed:g}x")
            self.speed.setCurrentIndex(SPEEDS.index(status.speed) if status.speed in SPEEDS else -1)

    def _speed_chosen(self, index: int) -> None:
        self._target.send("set", "framescope.timescale", str(SPEEDS[index]))

    def _add(self, *items: QAction | QWidget | None) -> None:
        for item in items:
            if item is None:
                self.addSeparator()
            elif isinstance(item, QAction):
                self.addAction(item)
            else:
                self.addWidget(item)

    def _button(self, action: QAction) -> QToolButton:
        button = self.widgetForAction(action)
        assert isinstance(button, QToolButton)
        return button
