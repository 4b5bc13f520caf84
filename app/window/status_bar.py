"""The window's status bar."""

from PySide6.QtWidgets import QStatusBar

from framescope.engine.target.protocol import Reply, Source, Status, Target
from framescope.widgets.common.controls import label
from framescope.widgets.common.notice_bar import NoticeBar

_MESSAGE_MS = 8000


class StatusBar(QStatusBar):
    """Shows the replies to the window's commands, the debugger's notice, and the game's kind and seed."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target
        self._game_summary = label(tone="dim")
        self.notice = NoticeBar(self.transport_command)
        self.addPermanentWidget(self.notice)
        self.addPermanentWidget(self._game_summary)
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
        """Update the notice and the game's summary."""
        parts = (status.note, f"{status.kind} game", f"seed {status.seed} ")
        self._game_summary.setText(" · ".join(part for part in parts if part))
        self.notice.present(status)
