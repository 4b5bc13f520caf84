"""The two themes, and icons in their colours."""

import sys
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap, QTextCharFormat
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from framescope import resources

_ICON_SIDES = (16, 32)


@dataclass(frozen=True)
class Theme:
    """The colours of one theme, by role."""

    name: str
    window: str
    panel: str
    field: str
    raised: str
    border: str
    backdrop: str  # the colour round the game's picture
    text: str
    dim: str
    faded: str  # for what does not apply at the cursor's frame
    accent: str
    selection: str
    good: str
    warning: str
    bad: str
    # The bands of a frame's time. The plots use these colours too.
    update: str
    render: str
    present: str
    gc: str
    own: str
    idle: str
    code_style: str  # the name of a Pygments style


DARK = Theme(
    name="dark", window="#1a1d23", panel="#22262e", field="#181b21", raised="#2e333d", border="#3a404c",
    backdrop="#101216", text="#d9dde5", dim="#939cac", accent="#6aa6f8", selection="#2b3d59", good="#72c78f",
    warning="#e6b455", bad="#f47f7f", update="#6aa6f8", render="#f2a65a", idle="#434b5a", code_style="github-dark",
    faded="#5a6272", present="#5cc8b8", gc="#d98ae6", own="#8a93a5",
)  # fmt: skip
LIGHT = Theme(
    name="light", window="#e9ebef", panel="#fafbfc", field="#ffffff", raised="#dde1e7", border="#c5cad3",
    backdrop="#cfd3da", text="#20242c", dim="#5d6675", accent="#1f66d0", selection="#d5e4fa", good="#1c7a43",
    warning="#8f5f00", bad="#c22f2f", update="#3b7ddd", render="#e08a2e", idle="#ccd2db", code_style="default",
    faded="#a9b0bc", present="#2a9d8f", gc="#a845b8", own="#8b94a3",
)  # fmt: skip
THEMES = {theme.name: theme for theme in (DARK, LIGHT)}

LOG_COLORS = {"info": "dim", "warning": "warning", "error": "bad", "stderr": "warning", "command": "accent"}


def apply_theme(theme: Theme) -> None:
    """Give the whole application the theme's palette and style sheet."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for color, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)),
        (theme.field, (role.Base,)),
        (theme.raised, (role.AlternateBase, role.ToolTipBase)),
        (theme.selection, (role.Highlight,)),
        (theme.accent, (role.Accent, role.Link)),
        (theme.dim, (role.PlaceholderText,)),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    for color_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, QColor(theme.dim))
    application.setPalette(palette)
    sheet = resources.FOLDER.joinpath("theme.qss").read_text()
    application.setStyleSheet(Template(sheet).substitute(asdict(theme), icons=(resources.FOLDER / "icons").as_posix()))


@cache
def icon(name: str, color: str) -> QIcon:
    """Return the icon NAME from the resources, drawn in COLOR."""
    drawing = resources.FOLDER.joinpath("icons", f"{name}.svg").read_text()
    renderer = QSvgRenderer(drawing.replace("currentColor", color).encode())
    result = QIcon()
    for side in _ICON_SIDES:
        for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.3)):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(opacity)
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result


def colored(color: str) -> QTextCharFormat:
    """Return a text format with this foreground colour."""
    text_format = QTextCharFormat()
    text_format.setForeground(QColor(color))
    return text_format


def fixed_font() -> QFont:
    """Return the monospaced font."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    preferred = ["Consolas"] if sys.platform == "win32" else []  # Qt's choice there is the thin Courier New.
    font.setFamilies([*preferred, *font.families(), "DejaVu Sans Mono"])
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font
