"""Shows the debugger's latest notice in the status bar."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import Notice, Status

from .controls import label, restyle, row, tool_button, tooltip

_MAX_SHARE_OF_WINDOW = 0.6


class NoticeBar(QWidget):
    """Shows a notice's text, with a button for the command that it offers."""

    def __init__(self, command: Callable[..., None]) -> None:
        super().__init__()
        self._command = command
        self._notice: Notice | None = None
        self.text = label()
        self.offer = tool_button("", "")
        self.dismiss = tool_button("close", "Dismiss")
        self.offer.setProperty("chip", True)
        self.dismiss.setProperty("slim", True)
        self.offer.clicked.connect(self._run_offered_command)
        self.dismiss.clicked.connect(self.hide)
        self.text.setMinimumWidth(1)
        self.setLayout(row(self.text, self.offer, self.dismiss, margins=(0, 0, 8, 0)))
        self.setFixedHeight(self.fontMetrics().height() + 2)  # The status bar must not grow when a notice appears.
        self.hide()

    def present(self, status: Status) -> None:
        """Show the status's notice, if it has one."""
        if status.notice == self._notice:
            return
        notice = self._notice = status.notice
        self.setVisible(notice is not None)
        if notice is not None:
            self.text.setText(" ".join(notice.text.split()))
            self.text.setToolTip(tooltip(notice.text))
            self.text.setMaximumWidth(int(self.window().width() * _MAX_SHARE_OF_WINDOW))
            restyle(self.text, "tone", notice.tone)
            self.offer.setText(notice.offer)
            self.offer.setVisible(bool(notice.offer))

    def _run_offered_command(self) -> None:
        if self._notice is not None:
            self._command(*self._notice.command)
            self.hide()
