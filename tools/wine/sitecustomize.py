"""Makes up for faults of Wine 8. It is copied into the Windows Python, which runs it at each start."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class _QtGuiFinder:
    """Has QtGui set up for Wine as soon as it is imported."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "PySide6.QtGui" else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_configure(module: ModuleType) -> None:
                execute(module)
                module.QGuiApplication.setDesktopSettingsAware(False)  # Qt aborts if WinRT has no UISettings.
                module.QFont.insertSubstitution("MS Shell Dlg", "DejaVu Sans")  # Or else any font would stand in.

            vars(spec.loader)["exec_module"] = execute_and_configure
        return spec


sys.meta_path.insert(0, _QtGuiFinder())

# Wine starts its desktop for the first process that needs it, and the desktop keeps that process's output open. So
# the first process asks for it, or else a test would wait for ever for the end of a child's output.
if os.environ.pop("FRAMESCOPE_WINE_STARTS_DESKTOP", "") and sys.platform == "win32":
    import ctypes

    ctypes.windll.user32.GetDesktopWindow()
