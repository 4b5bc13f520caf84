"""A dock whose panel is built when it is first shown."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from .controls import label, recolor_icons, row, stack, tool_button
from .panel import Panel
from .theme import Theme


class PanelDock(QDockWidget):
    """Holds one panel, and builds it on first use."""

    def __init__(self, name: str, title: str, build: Callable[[], Panel], theme: Theme) -> None:
        super().__init__(title)
        self.setObjectName(name)
        self.on_screen = False  # Unlike `isVisible`, false behind another tab.
        self._build = build
        self._theme = theme
        self._panel: Panel | None = None
        self._holder = QWidget()
        self._holder.setObjectName("panel")
        self._holder.setMinimumSize(260, 120)
        self.setWidget(self._holder)
        self._heading = self._make_heading(title)
        self.setTitleBarWidget(self._heading)
        self.visibilityChanged.connect(self._visibility_changed)

    @property
    def is_built(self) -> bool:
        return self._panel is not None

    @property
    def panel(self) -> Panel:
        if self._panel is None:
            self._panel = self._build()
            self._panel.set_theme(self._theme)
            stack(self._holder, self._panel, grows=self._panel)
            self._panel.show()
        return self._panel

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        recolor_icons(self._heading, theme)
        if self._panel is not None:
            self._panel.set_theme(theme)

    def bring_forward(self) -> None:
        """Show the dock, in front of any that share its tabs."""
        self.show()
        self.raise_()

    def _make_heading(self, title: str) -> QWidget:
        heading = QWidget(self)
        float_button = tool_button("float", "Float or dock")
        close_button = tool_button("close", "Close")
        for button in (float_button, close_button):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        float_button.clicked.connect(self._toggle_floating)
        close_button.clicked.connect(self.close)
        heading.setLayout(row(label(title), None, float_button, close_button, margins=(8, 1, 2, 1), spacing=0))
        return heading

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())

    def _visibility_changed(self, visible: bool) -> None:
        self.on_screen = visible
        if not visible and self._panel is not None:
            self._panel.left_screen()
