"""What the frame drew, call by call."""

from framescope.engine.debug.target import Status

from .parts import Panel


class DrawsPanel(Panel):
    def refresh(self, status: Status) -> None:
        pass
