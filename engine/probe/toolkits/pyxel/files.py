"""Sends the files that pyxel's Rust code reads and writes through the sandbox.

pyxel goes by a file's extension, and finds a palette beside a resource file. So when a replay must use another copy of
a file, that is *staged*: put under the game's own name for it, in a private folder.
"""

from __future__ import annotations

import itertools
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple, TypeVar

import pyxel

from ...host.startup_log import asset_name
from ...host.toolkit import HostServices
from ...patching.imports import after_import
from ...sandbox.file_hooks import redirected
from ...sandbox.redirect import watched_files
from .patching import wrap

T = TypeVar("T")


class Loaded(NamedTuple):
    """One version of a file."""

    path: str  # "" unless it is a file that the user may edit
    name: str  # without its folder
    data: bytes | None  # None if there is no such file


def unwatched() -> AbstractContextManager[None]:
    """Let our own work on files go past the sandbox."""
    files = watched_files()
    return nullcontext() if files is None else files.context.unwatched()


def palette_file(filename: str) -> str:
    """Return the name of the palette that goes with a resource file."""
    ending = pyxel.RESOURCE_FILE_EXTENSION
    return filename[: -len(ending)] + pyxel.PALETTE_FILE_EXTENSION if filename.lower().endswith(ending) else filename


class Files:
    """Hooks the functions that write files, and reads files for the hooks of those that load them."""

    def __init__(self, host: HostServices) -> None:
        self._scratch = host.launch["scratch"]
        self._assets = host.assets
        self._startup = host.startup
        after_import("pyxel.cli", lambda cli: setattr(cli, "_create_app_dir", self._new_app_folder))
        wrap(pyxel, "save", self._save)
        wrap(pyxel, "save_pal", self._save_pal)
        wrap(pyxel, "screenshot", self._screenshot)
        wrap(pyxel, "user_data_dir", self._user_data_dir)
        wrap(pyxel.Image, "save", self._save_image)
        for kind in (pyxel.Sound, pyxel.Music):
            wrap(kind, "save", self._save_sound)

    def read(self, noun: str, filenames: list[str], load: Callable[[str], T]) -> tuple[T, list[Loaded]]:
        """Have LOAD read the first of FILENAMES, which are in one folder. Return its result, and what they held."""
        found = [self._find(filename) for filename in filenames]
        versions = [version for version, _ in found]

        def work() -> T:
            if all(is_on_disk for _, is_on_disk in found):
                return load(filenames[0])
            with self.staged({version.name: version.data for version in versions}, filenames[0]) as place:
                return load(place)

        return self._startup.timed(f"{noun} {asset_name(filenames[0])}", work), versions

    @contextmanager
    def staged(self, contents: Mapping[str, bytes | None], filename: str) -> Iterator[str]:
        """Put CONTENTS, by name, in a private folder, and give the path there of FILENAME, which errors will name."""
        folder = os.path.join(self._scratch, f"pyxel-{os.getpid()}")
        name = os.path.basename(filename)
        with unwatched():
            os.makedirs(folder, exist_ok=True)
            for other, data in contents.items():
                if data is not None:
                    with open(os.path.join(folder, other), "wb") as file:
                        file.write(data)
        try:
            yield os.path.join(folder, name)
        except Exception as error:
            own = filename.removesuffix(name)
            error.args = tuple(part.replace(folder + os.sep, own) if type(part) is str else part for part in error.args)
            raise
        finally:
            with unwatched():
                shutil.rmtree(folder, ignore_errors=True)

    def write(self, filename: Any, ending: str, save: Callable[[str], object]) -> None:
        """Have SAVE write FILENAME, to which pyxel adds ENDING. In a replay, that goes to the sandbox's copy."""
        if not isinstance(filename, str):
            save(filename)  # It raises.
            return
        filename += "" if filename.lower().endswith(ending) else ending
        place = redirected(filename, writes=True)
        if place is filename:
            save(filename)
            return
        with self.staged({}, filename) as staged:
            save(staged)
            try:
                with unwatched():
                    shutil.copyfile(staged, place)
            except OSError:
                raise Exception(f"Failed to create file '{filename}'") from None  # as pyxel does

    def write_capture(self, filename: str | None, ending: str, save: Callable[[str], object]) -> None:
        """Like `write`, but with no FILENAME it goes to the desktop, named after the time."""
        if filename is None:
            desktop = os.path.join(os.path.expanduser("~"), "Desktop")
            filename = os.path.join(desktop if os.path.isdir(desktop) else "", time.strftime("pyxel-%Y%m%d-%H%M%S"))
        self.write(filename, ending, save)

    def _find(self, filename: str) -> tuple[Loaded, bool]:
        """Return the version of FILENAME that this frame must see, and whether that is the one on disk."""
        asset = self._assets.open(filename)
        version = Loaded("" if asset is None else asset.path, os.path.basename(filename), asset and asset.data)
        if version.data is not None:
            return version, False
        place = redirected(filename)
        with unwatched(), suppress(OSError, ValueError), open(place, "rb") as file:
            version = version._replace(data=file.read())
        return version, place is filename

    def _new_app_folder(self) -> str:
        """Make a folder for an app that the game itself plays. pyxel's own has a name that a replay would not get."""
        folders = (os.path.join(self._scratch, f"pyxapp-{number}") for number in itertools.count(1))
        os.mkdir(folder := next(folder for folder in folders if not os.path.exists(folder)))
        return folder

    def _save(self, real: Any, /, filename: str, *arguments: Any, **named: Any) -> None:
        self.write(filename, "", lambda place: real(place, *arguments, **named))

    def _save_pal(self, real: Any, /, filename: str) -> None:
        self.write(palette_file(filename) if isinstance(filename, str) else filename, "", real)

    def _screenshot(self, real: Any, /, filename: str | None = None, scale: int | None = None) -> None:
        self.write_capture(filename, ".png", lambda place: real(place, scale))

    def _save_image(self, real: Any, image: Any, /, filename: str, scale: int) -> None:
        self.write(filename, ".png", lambda place: real(image, place, scale))

    def _save_sound(self, real: Any, sound: Any, /, filename: str, sec: float, ffmpeg: bool | None = None) -> None:
        if ffmpeg and (files := watched_files()) is not None:
            files.context.before_effect()
            files.context.require_live("run FFmpeg")
        self.write(filename, ".wav", lambda place: real(sound, place, sec, ffmpeg))

    def _user_data_dir(self, real: Any, /, vendor_name: str, app_name: str) -> Any:
        if not isinstance(vendor_name, str) or not isinstance(app_name, str):
            return real(vendor_name, app_name)  # It raises.
        names = filter(None, map(_folder_name, (vendor_name, app_name)))
        folder = os.path.join(os.path.expanduser("~"), pyxel.BASE_DIR, *names)
        if not os.path.exists(folder):
            try:
                os.makedirs(folder)
            except OSError:
                raise Exception(f"Failed to create directory '{folder}'") from None
            print(f"Created '{folder}'")
        return folder + os.sep


def _folder_name(name: str) -> str:
    return "".join(letter for letter in name.lower().replace(" ", "_") if letter.isalnum() or letter in "_-")
