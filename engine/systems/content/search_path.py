"""The file system that a game sees: folders and archives, one over the other, where the first hit wins."""

import os
from pathlib import Path

from framescope import resources

from ...core.boot import Step
from ...core.commands.parser import LONGEST_SCRIPT
from ...core.cvars.variable import CvarFlag, CvarGroup
from ...core.errors import CommandError, FatalError, counted, quoted
from ...core.log import Log
from ..storage.file_io import as_text
from .mounts import LARGEST_FILE, Archive, Copy, Folder, asset_name

BASE = "base"
_ENGINE_FOLDER = resources.FOLDER / BASE

_Layout = list[tuple[Path, list[Copy]]]  # each folder, with the archives in it


class SearchPath:
    """Finds and reads a game's files in an ordered list of folders and archives."""

    def __init__(self, log: Log, start_folder: Path, game_folder: Path, save_folder: Path) -> None:
        self.places: list[Folder | Archive] = []
        self.problems: list[str] = []
        self._log = log
        self._start_folder = start_folder
        self._usual_roots = {"fs_savepath": save_folder, "fs_basepath": game_folder}
        self._opened: object = None
        self.cvars = cvars = CvarGroup("Files")
        at_boot = CvarFlag.INIT
        self._mods = [
            cvars.add("fs_game", "", "The mod: a folder that is searched before `base`.", flags=at_boot),
            cvars.add("fs_game_base", "", "A mod that fs_game builds on.", flags=at_boot),
        ]
        self._roots = [
            cvars.add(
                "fs_savepath",
                "",
                "The first root, where files are written. Empty: the game's stored folder.",
                flags=at_boot,
            ),
            cvars.add("fs_devpath", "", "The second root, for work in progress.", flags=at_boot),
            cvars.add("fs_basepath", "", "The third root. Empty: the folder of the game's entry file.", flags=at_boot),
            cvars.add("fs_cdpath", "", "The last root.", flags=at_boot),
        ]
        self._addons = cvars.add("fs_searchAddons", False, "Use archives that hold an addon.conf too.", flags=at_boot)
        self._debug = cvars.add("fs_debug", False, "Log where each file is found.")

    @property
    def save_folder(self) -> Path:
        """The folder that files are written to."""
        root = self._root_paths()[0]
        name = self._game_folders()[0].lower()
        return root / next((entry for entry in _entries(root) if entry.lower() == name), name)

    def start(self, step: Step) -> None:
        """Open the folders and archives, for the boot step. Raise `FatalError` if default.cfg is unusable."""
        for mod in self._mods:
            if mod.value in (".", "..") or any(sign in mod.value for sign in "/\\:\0"):
                raise FatalError(
                    f"{mod.name} {quoted(mod.value)} leaves the search path. Give a folder's name alone, "
                    "and the folder that holds it as fs_devpath"
                )
        step.cleanup.callback(self._close)
        self.rescan()
        try:
            defaults = self.require("default.cfg")
            if not defaults.size:
                raise FatalError(f"{defaults.where} is empty. Delete it, or put a line in it")
            self.read_text("default.cfg", LONGEST_SCRIPT)
        except CommandError as error:
            raise FatalError(str(error)) from None
        archives = sum(isinstance(place, Archive) for place in self.places)
        step.detail = f"{counted(len(self.places) - archives, 'folder')} and {counted(archives, 'archive')}"
        step.live_facts = lambda: {
            "writes go to": str(self.save_folder),
            **{str(number): str(place.path) for number, place in enumerate(self.places, 1)},
        }
        if self.problems:
            step.degrade(self.problems[0] + _and_more(len(self.problems) - 1), warn=False)

    def rescan(self) -> None:
        """Update the list of folders and archives, if any has been added, removed or changed."""
        layout = self._layout()
        signature = [(folder, [(pack.spelling, pack.size, pack.stamp) for pack in packs]) for folder, packs in layout]
        if signature == self._opened:
            return
        self._close()
        self._opened = signature
        known = self.problems
        self.problems = []
        for folder, packs in layout:
            self.places.append(Folder(folder))
            for pack in packs:
                self._open(Path(pack.where))
        for mod in self._mods:
            if mod.value and not any(folder.name.lower() == mod.value.lower() for folder, _ in layout):
                roots = ", ".join(map(str, self._root_paths()))
                self.problems.append(f"{mod.name}: there is no folder named {mod.value} in {roots}")
        for problem in self.problems:
            if problem not in known:
                self._log.warning(problem)

    def find(self, name: str) -> Copy | None:
        """Return the first copy of NAME on the search path, or None."""
        normalised = asset_name(name)
        return next((copy for place in self.places if (copy := place.find(normalised))), None)

    def require(self, name: str) -> Copy:
        """Return the first copy of NAME. Raise `CommandError` if there is none."""
        found = self.find(name)
        if found is None:
            raise CommandError(f"there is no {name} on the search path (see `path`)")
        return found

    def read(self, copy: Copy, max_bytes: int = LARGEST_FILE) -> bytes:
        if self._debug.value:
            self._log.info(f"{copy.name} is read from {copy.where}")
        return copy.read(max_bytes)

    def read_text(self, name: str | Copy, max_bytes: int = LARGEST_FILE) -> str:
        """Return the text of a file, given its name or a copy that was found."""
        copy = self.require(name) if isinstance(name, str) else name
        data = self.read(copy, max_bytes)
        if copy.place.path == _ENGINE_FOLDER:  # Every start reads these, and must not wait for the decoder's import.
            return data.decode("utf-8")
        return as_text(data, copy.where)

    def under(self, folder: str = "", ending: str = "") -> dict[str, list[Copy]]:
        """Return each name in FOLDER and below, sorted, with all its copies. The first hides the others."""
        normalised = asset_name(folder)
        copies: dict[str, list[Copy]] = {}
        for place in self.places:
            for copy in place.under(normalised):
                if copy.name.endswith(ending):
                    copies.setdefault(copy.name, []).append(copy)
        return dict(sorted(copies.items()))

    def _game_folders(self) -> list[str]:
        return [*(mod.value for mod in self._mods if mod.value), BASE]

    def _root_paths(self) -> list[Path]:
        chosen = (
            self._start_folder / os.path.expanduser(root.value) if root.value else self._usual_roots.get(root.name)
            for root in self._roots
        )
        return [path for path in chosen if path is not None]

    def _layout(self) -> _Layout:
        folders: dict[str, Path] = {}
        for name in self._game_folders():
            for root in self._root_paths():
                for entry in _entries(root):
                    if entry.lower() == name.lower() and os.path.isdir(root / entry):
                        folders.setdefault(os.path.realpath(root / entry), root / entry)
        layout: _Layout = []
        for folder in (*folders.values(), _ENGINE_FOLDER):
            names = sorted((name.lower() for name in _entries(folder)), reverse=True)
            packs = (Folder(folder).find(name) for name in names if name.endswith(".pk4") and name[0] != ".")
            layout.append((folder, [pack for pack in packs if pack is not None]))
        return layout

    def _open(self, path: Path) -> None:
        try:
            archive = Archive(path)
        except CommandError as error:
            self.problems.append(f"{error}, so it is left out")
            return
        if archive.find("addon.conf") and not self._addons.value:
            self._log.info(f"{path} is an addon, so it is left out unless fs_searchAddons is on.")
            archive.close()
            return
        self.places.append(archive)
        if archive.refused:
            more = len(archive.refused) - 1
            self.problems.append(f"{path}: {archive.refused[0]}, so it is left out" + _and_more(more))

    def _close(self) -> None:
        for place in self.places:
            place.close()
        self.places = []
        self._opened = None


def _and_more(count: int) -> str:
    return f" (and {count} more)" if count else ""


def _entries(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
