"""The menu actions that work out a command's arguments from the game's status or from a control."""

from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import Reply, Source, Target
from framescope.widgets.common.controls import ask_where_to_save
from framescope.widgets.timeline.transport import SPEEDS, TransportBar
from framescope.widgets.viewport.viewport import Viewport

from .status_bar import StatusBar


class GameActions:
    """Pauses, steps, resizes and takes screenshots of the game, and changes its speed."""

    def __init__(
        self, window: QWidget, target: Target, status_bar: StatusBar, transport: TransportBar, viewport: Viewport
    ) -> None:
        self._window = window
        self._target = target
        self._status_bar = status_bar
        self._transport = transport
        self._viewport = viewport

    def toggle_pause(self) -> None:
        """Pause the game if it is advancing, and otherwise resume it."""
        self._status_bar.transport_command("pause" if self._target.status().advancing else "resume")

    def move_by_count(self, command: str) -> None:
        """Send `step` or `back` with the transport bar's count."""
        count = self._transport.count
        count.interpretText()
        self._status_bar.transport_command(command, str(count.value()))

    def speed_up(self) -> None:
        """Go to the next faster speed."""
        current = self._target.status().speed
        faster = min((speed for speed in SPEEDS if speed > current), default=current)
        self._status_bar.command("set", "timescale", str(faster))

    def slow_down(self) -> None:
        """Go to the next slower speed."""
        current = self._target.status().speed
        slower = max((speed for speed in SPEEDS if speed < current), default=current)
        self._status_bar.command("set", "timescale", str(slower))

    def resize_to_viewport(self) -> None:
        """Ask the game to take the viewport's size."""
        if self._viewport.view is not None:
            width, height = self._viewport.view.device_size()
            self._status_bar.command("resize", str(width), str(height))

    def save_screenshot(self) -> None:
        """Pause, so that the frame saved is the one on screen, and then ask where to save it."""
        self._target.send("pause", source=Source.TRANSPORT, on_reply=self._choose_screenshot_file)

    def _choose_screenshot_file(self, paused: Reply) -> None:
        ask_where_to_save(
            self._window,
            "Save Screenshot",
            "PNG pictures (*.png)",
            f"frame-{paused.frame}.png",
            lambda path: self._status_bar.command("screenshot", path),
        )
