"""The base class of the panels."""

from typing import Protocol

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import Status, Target

from .controls import recolor_icons
from .theme import DARK, Theme


class StoredState(Protocol):
    """The values that the window stores between runs for its panels. A panel changes them in place."""

    history: list[str]  # the lines entered in the console


class Panel(QWidget):
    """Shows one view of a `Target`. A subclass must define `refresh`, and the other hooks are optional."""

    source_requested = Signal(str, int)  # Emit a file and a line to open them in the Source panel.
    panel_requested = Signal(str, str)  # Emit another panel's id to go there, with a text for its `search_for`.

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target
        self.theme = DARK
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def refresh(self, status: Status) -> bool | None:
        """Update the panel. The window calls this after a change, and only while the panel is on screen.

        Return True to be called again soon, even if nothing else changes.
        """
        raise NotImplementedError

    def set_theme(self, theme: Theme) -> None:
        """Apply THEME. The window calls this once the panel is built, and whenever the theme changes."""
        self.theme = theme
        recolor_icons(self, theme)

    def use_stored_state(self, state: StoredState) -> None:
        """Take what the panel needs from the previous run. The window calls this once the panel is built."""

    def search_for(self, text: str) -> None:
        """Filter the panel by TEXT, for a tool command or the command palette."""

    def left_screen(self) -> None:
        """Stop any background work, because the panel has been closed or is behind another tab."""
