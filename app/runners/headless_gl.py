"""The GL context of a run that has no window."""

import os
import sys

from framescope.engine.core.errors import FatalError
from framescope.engine.render.egl import EglContext
from framescope.engine.render.graphics import GLContext

from .qt_start import start_qt, why_qt_cannot_start


def headless_context() -> GLContext:
    """Make a context through EGL, which needs no display. Windows and macOS have no EGL, so there Qt makes it."""
    if sys.platform not in ("win32", "darwin"):
        return EglContext()
    if why := why_qt_cannot_start("--headless"):
        raise FatalError(why.removesuffix("."))
    # On macOS, Qt would put an icon in the Dock and take the keyboard from the terminal.
    os.environ.setdefault("QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM", "1")
    start_qt()
    from framescope.widgets.viewport.qt_context import QtContext

    return QtContext(api="Qt, with no window")
