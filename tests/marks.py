"""Marks for the tests that need something that a system lacks. Each gives its reason for the skip.

A test that merely assumes POSIX, such as in the spelling of a path, gets no mark: make it portable.
"""

import ctypes
import os
import sys
import tempfile

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
HAS_FORKS = sys.platform == "linux"  # Whether a hosted game's checkpoints can be forks.


def _can_make_symlinks():
    with tempfile.TemporaryDirectory() as folder:
        link = os.path.join(folder, "link")
        try:
            os.symlink("target", link)
        except OSError:
            return False
        return os.path.islink(link)  # Wine 8 reports success, and makes nothing.


def needs_posix(what):
    """Skip on Windows, which lacks WHAT: for example "SIGHUP" or "permission bits"."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {what}")


def needs_linux(what):
    """Skip except on Linux, which alone has WHAT: for example "/proc" or "X11"."""
    return pytest.mark.skipif(sys.platform != "linux", reason=f"only Linux has {what}")


def needs_windows(what):
    """Skip except on Windows or Wine, which alone has WHAT: for example "drive letters"."""
    return pytest.mark.skipif(not IS_WINDOWS, reason=f"only Windows has {what}")


def wine_lacks(what):
    """Skip under Wine, which lacks WHAT although Windows has it."""
    return pytest.mark.skipif(IS_WINE, reason=f"Wine lacks {what}")


needs_fork = pytest.mark.skipif(not HAS_FORKS, reason="checkpoints are forks only on Linux")
needs_symlinks = pytest.mark.skipif(
    IS_WINDOWS and not _can_make_symlinks(), reason="Wine has no symbolic links, and Windows only in Developer Mode"
)
