"""The Linux libraries that Qt and GL need, and the command that installs those that are missing.

`dev.py` loads this file before anything is installed, so it imports only the standard library.
"""

import ctypes
import glob
import os
import shutil
import sys
from collections.abc import Iterable
from typing import NamedTuple


class Packages(NamedTuple):
    """The names that the package managers have for one library."""

    apt: str
    dnf: str
    pacman: str


_LIBRARIES = {
    "libGL.so.1": Packages("libgl1", "mesa-libGL", "libglvnd"),
    "libEGL.so.1": Packages("libegl1", "mesa-libEGL", "libglvnd"),
    "libglib-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": Packages("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": Packages("libfontconfig1", "fontconfig", "fontconfig"),
    "libX11-xcb.so.1": Packages("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxkbcommon-x11.so.0": Packages("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": Packages("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": Packages("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": Packages("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": Packages("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": Packages("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": Packages("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": Packages("libxcb-shape0", "libxcb", "libxcb"),
}
_GL_DRIVERS = Packages("libgl1-mesa-dri libglx-mesa0 libegl-mesa0", "mesa-dri-drivers", "mesa")
_FONTS = Packages("fonts-dejavu-core", "dejavu-sans-fonts dejavu-sans-mono-fonts", "ttf-dejavu")
_PROGRAMS = {
    "Xvfb": Packages("xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    "xdotool": Packages("xdotool", "xdotool", "xdotool"),
    "wine": Packages("wine wine64", "wine", "wine"),
    "node": Packages("nodejs", "nodejs", "nodejs"),
    "npm": Packages("npm", "npm", "npm"),
    "git": Packages("git", "git", "git"),
}
_INSTALLERS = {
    "apt": ("apt-get", "install", "-y"),
    "dnf": ("dnf", "install", "-y"),
    "pacman": ("pacman", "-S", "--needed", "--noconfirm"),
}


def missing(programs: Iterable[str] = ()) -> dict[str, Packages]:
    """Return the missing libraries and PROGRAMS. Outside Linux, Qt's wheels bring all that they need."""
    if sys.platform != "linux":
        return {}
    absent = {name: packages for name, packages in _LIBRARIES.items() if not can_load(name)}
    mesa_drivers = glob.glob("/usr/lib*/**/dri/*_dri.so") + glob.glob("/usr/lib*/dri/*_dri.so")
    if not mesa_drivers and not can_load("libGLX_nvidia.so.0"):
        absent["a GL driver"] = _GL_DRIVERS
    if not any(files for _, _, files in os.walk("/usr/share/fonts")):
        absent["fonts"] = _FONTS
    return absent | {name: _PROGRAMS[name] for name in programs if shutil.which(name) is None}


def install_command(needed: Iterable[Packages]) -> list[str] | None:
    """Return the command for this machine's package manager, without `sudo`, or None if it is not a known one."""
    for manager, command in _INSTALLERS.items():
        if shutil.which(command[0]):
            return [*command, *sorted({name for packages in needed for name in getattr(packages, manager).split()})]
    return None


def advice(absent: dict[str, Packages] | None = None) -> str:
    """Name what is missing and how to get it, or return "" if nothing is."""
    absent = missing() if absent is None else absent
    if not absent:
        return ""
    command = install_command(absent.values())
    how = f"Run: sudo {' '.join(command)}" if command else "Install that with your package manager."
    return f"This machine lacks {', '.join(absent)}. {how}"


def can_load(library: str) -> bool:
    """Return whether a shared library can be loaded."""
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
