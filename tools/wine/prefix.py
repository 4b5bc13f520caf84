"""Wine's prefixes: a template that is made once, and a light copy of it for each run.

A prefix has its own wineserver and desktop. So runs cannot take each other's keyboard, and all that a run started can
be ended with it.
"""

import contextlib
import ctypes
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .forwarder import forwarding_dll

_DLL_OVERRIDES = (
    "mscoree=",  # Wine would offer to download Mono
    "mshtml=",  # and Gecko.
    "winemenubuilder.exe=d",  # It would add entries to the desktop's menus.
    "winedbg.exe=d",  # A crash would wait on its dialog.
    "ucrtbase=n,b",  # Wine's C runtime lacks functions that numpy calls.
    # Wine 8's XInput leaves a thread running when SDL unloads it, so `pygame.quit()` would crash now and then.
    "xinput1_4,xinput1_3,xinput9_1_0=d",
)
_DLL_OVERRIDES_FOR_TESTS = (
    "winepulse.drv,winealsa.drv,wineoss.drv=d",  # There is then no sound device.
    "mountmgr.sys=d",  # Each `os.stat` would ask it for the volume's number, and take nearly three times as long.
)
MISSING_FONTS = ("Segoe UI",)  # pyglet takes it for granted.
# All that is written in Rust, as pyxel and pydantic are, takes its random bytes from this.
MISSING_DLLS = (("bcryptprimitives.dll", "ProcessPrng", "advapi32.SystemFunction036"),)
_FONT_REPLACEMENTS = r"HKCU\Software\Wine\Fonts\Replacements"
_ADDR_NO_RANDOMIZE = 0x40000


class Wine:
    """Runs Windows programs in one prefix, on one X display or none."""

    def __init__(self, prefix: Path, display: str | None, is_test: bool = False) -> None:
        # Debian's Wine has no preloader. Once in a few thousand starts, Linux would put the heap at an address that
        # Windows needs, and the start would fail with "Internal error". Our children inherit this.
        ctypes.CDLL(None).personality(_ADDR_NO_RANDOMIZE)
        # Wine drops QT_* from a program's environment, but turns WINEQT_* into it.
        inherited = {f"WINE{name}" if name.startswith("QT_") else name: value for name, value in os.environ.items()}
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "WINEQT_QPA_PLATFORM", "PYTHONDONTWRITEBYTECODE"):
            inherited.pop(name, None)
        self.environment = {
            "WINEDEBUG": "-all",
            **inherited,
            **({"DISPLAY": display} if display else {}),
            "WINEPREFIX": str(prefix),
            "WINEARCH": "win64",
            # Mesa gives no warnings for a cached shader, and does not see the variables that a test sets.
            **({"MESA_SHADER_CACHE_DISABLE": "true"} if is_test else {}),
            "WINEDLLOVERRIDES": ";".join(_DLL_OVERRIDES + _DLL_OVERRIDES_FOR_TESTS if is_test else _DLL_OVERRIDES),
        }

    def call(self, command: Sequence[str | Path], cwd: Path | None = None, **variables: str) -> int:
        """Run COMMAND with our standard streams, and return its exit status."""
        stdin = _relay(0)
        stdout = _relay(1)
        stderr = stdout if os.path.sameopenfile(1, 2) else _relay(2)
        try:
            return subprocess.call(
                ["wine", *command],
                cwd=cwd,
                env=self.environment | variables,
                stdin=stdin.stdout if stdin else None,
                stdout=stdout.stdin if stdout else None,
                stderr=stderr.stdin if stderr else None,
            )
        finally:
            for relay in filter(None, {stdout, stderr}):
                with contextlib.suppress(subprocess.TimeoutExpired):  # A process that is left may hold the pipe.
                    relay.communicate(timeout=2)

    def quietly(self, *command: str) -> int:
        """Run one of Wine's own Linux programs with no streams, which the services that it starts would keep."""
        nothing = subprocess.DEVNULL
        return subprocess.call(command, env=self.environment, stdin=nothing, stdout=nothing, stderr=nothing)


def make_template(folder: Path) -> bool:
    """Make a Windows 10 prefix in FOLDER, and return whether that worked."""
    wine = Wine(folder, None)
    failed = wine.quietly("wine", "wineboot", "--init") or wine.quietly("wine", "winecfg", "-v", "win10")
    for font in MISSING_FONTS:
        failed = failed or wine.quietly("wine", "reg", "add", _FONT_REPLACEMENTS, "/v", font, "/d", "DejaVu Sans", "/f")
    for name, function, target in MISSING_DLLS:
        if not failed and not (file := folder / "drive_c" / "windows" / "system32" / name).exists():
            file.write_bytes(forwarding_dll(name, function, target))
    wine.quietly("wineserver", "--wait")  # It saves the registry as it ends.
    return not failed


@contextlib.contextmanager
def running_copy(template: Path, display: str | None, is_test: bool) -> Iterator[Wine]:
    """Boot a copy of the prefix TEMPLATE, and end every process in it afterwards.

    A copy for tests has no sound device, and does not keep what is written to the user's folder.
    """
    with tempfile.TemporaryDirectory(prefix="framescope-wine-", ignore_cleanup_errors=True) as scratch:
        prefix = Path(scratch)
        shutil.copytree(template, prefix, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("drive_c"))
        (prefix / "drive_c").mkdir()
        for folder in (template / "drive_c").iterdir():
            if folder.name == "users" and is_test:
                shutil.copytree(folder, prefix / "drive_c" / folder.name, symlinks=True)
            else:
                (prefix / "drive_c" / folder.name).symlink_to(folder)
        wine = Wine(prefix, display, is_test=is_test)
        try:
            wine.quietly("wine", "cmd", "/c", "exit")  # Starts Wine's services.
            yield wine
        finally:
            wine.quietly("wineserver", "--kill")  # Only the one that serves this prefix.
            wine.quietly("wineserver", "--wait")


def windows_path(path: Path) -> str:
    """Return the name that Windows programs have for PATH."""
    return "Z:" + str(path).replace("/", "\\")


def _relay(descriptor: int) -> "subprocess.Popen[bytes] | None":
    """Put a pipe before a standard stream that is an ordinary file. Python does not start on one under Wine 8."""
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        return None
    if descriptor == 0:
        return subprocess.Popen(["cat"], stdout=subprocess.PIPE)
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=descriptor)
