"""Starts Qt, or says why it cannot start."""

import builtins
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from .. import system_libraries

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_NO_DISPLAY = "Run Framescope in a desktop session, under `xvfb-run`, or with --headless."


def why_qt_cannot_start(alternative_option: str) -> str:
    """Return why Qt cannot start, suggesting the option ALTERNATIVE_OPTION, or "" if it can."""
    if not has_display():
        advice = _NO_DISPLAY.replace("--headless", alternative_option)
        return f"there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. {advice}"
    plain_import = builtins.__import__
    try:
        import_module("PySide6.QtWidgets")
        # PySide's own import hook reads the source of every later module, for feature flags that we do not use.
        builtins.__import__ = plain_import
    except ImportError as error:
        return f"Qt cannot be loaded ({error}). {system_libraries.advice() or 'Try `framescope doctor`.'}"
    return ""


def has_display() -> bool:
    """Return whether there is a display, or the platform needs none to be named."""
    needs_one = sys.platform not in ("win32", "darwin") and not os.environ.get("QT_QPA_PLATFORM")
    return not needs_one or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def start_qt() -> "QApplication":
    """Create the application, once. If Qt would abort for lack of a display or a library, print advice and exit."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from framescope.widgets.viewport.qt_context import prepare_for_gl

    if isinstance(running := QApplication.instance(), QApplication):
        return running
    messages: list[str] = []

    def collect_message(kind: QtMsgType, _: object, message: str) -> None:
        messages.append(message.strip())
        if kind == QtMsgType.QtFatalMsg:
            os._exit(refuse(_why_qt_stopped(messages)))

    os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
    qInstallMessageHandler(collect_message)
    prepare_for_gl()
    # Windows sends AltGr as Ctrl and Alt, which a game would see as two keys.
    platform = ["-platform", "windows:altgr"] if sys.platform == "win32" and "QT_QPA_PLATFORM" not in os.environ else []
    application = QApplication(["framescope", *platform])
    application.setStyle("Fusion")
    qInstallMessageHandler(None)
    return application


def _why_qt_stopped(messages: list[str]) -> str:
    if advice := system_libraries.advice():
        return f"Qt cannot start. {advice}"
    if any("could not connect to display" in message or "wl_display" in message for message in messages):
        name = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or "(none is set)"
        return f"cannot connect to the display {name}. {_NO_DISPLAY}"
    return f"Qt cannot start: {messages[0].splitlines()[0]} Run `framescope doctor` to see why, or use --headless."


def refuse(message: str) -> int:
    """Print MESSAGE as an error, and return the exit status 1."""
    print(f"framescope: {message}", file=sys.stderr, flush=True)
    return 1
