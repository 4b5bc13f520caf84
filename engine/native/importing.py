"""Imports a native game so that it can be forgotten again, and finds its `Game`."""

import builtins
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..core.errors import FatalError
from ..core.journal.replay import Replay
from ..core.spec import GameSpec
from ..probe.determinism.stable_hash import hash_by_counter
from ..probe.numbers.numbers import Numbers
from ..probe.ownership import is_games_own
from ..probe.reload.codebase import Codebase
from ..probe.source.instrument import CLASS_HOOK, portable_digest, with_class_hook
from ..probe.source.own_modules import OwnModuleFinder
from .api import Game
from .reload_hooks import NativeReloadHooks


class GameModules:
    """The game's own modules. It is also the import hook that finds them."""

    def __init__(self, spec: GameSpec, is_running: Callable[[], bool], replay: Replay) -> None:
        """REPLAY is told of each source, and keeps it for going back."""
        self.entry = ModuleType("game")
        self.own: dict[str, ModuleType] = {}
        self.codebase = Codebase(NativeReloadHooks(self.own), Numbers())
        self._replay = replay
        self._is_running = is_running
        self._finder = OwnModuleFinder(lambda file: is_games_own(file, str(spec.entry_file)), self._compile)
        self._spec = spec
        self._folder = spec.script.parent if spec.script else spec.cwd
        self._path_before = list(sys.path)
        self._argv_before = sys.argv

    def load(self) -> Game:
        """Run the entry file, which is game code, and return the game."""
        spec = self._spec
        assert spec.entry_file is not None
        os.chdir(spec.cwd)
        sys.path.insert(0, str(self._folder))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.argv = [str(spec.entry_file), *spec.arguments]
        importlib.invalidate_caches()
        vars(builtins)[CLASS_HOOK] = hash_by_counter
        if spec.script is None:
            is_package = spec.entry_file.stem == "__main__" and not spec.module.endswith("__main__")
            self.entry = importlib.import_module(f"{spec.module}.__main__" if is_package else spec.module)
        else:
            self._run_script()
        return self._instantiate()

    def hidden_files(self) -> list[Path]:
        """Return the game's modules that cannot be imported, because they are named like standard ones."""
        files = sorted(self._folder.glob("*.py"))
        return [file for file in files if file.stem in sys.stdlib_module_names and file != self._spec.script]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Find the game's own modules, but never in place of a standard one, since it shares our interpreter."""
        if name in sys.stdlib_module_names:
            return PathFinder.find_spec(name, self._path_before)
        is_ours = name.startswith("framescope.") and not name.startswith("framescope.resources.games.")
        return self._finder.find_spec(name, path) if self._is_running() and not is_ours else None

    def forget(self) -> None:
        """Remove the game's modules, so that the next load reads its files afresh."""
        self.codebase.forget()
        while self.own:
            sys.modules.pop(self.own.popitem()[0], None)
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
        sys.path[:] = self._path_before
        sys.argv = self._argv_before

    def _run_script(self) -> None:
        script = self._spec.script
        assert script is not None
        # A game called platform.py or random.py must not displace the module that we, and it, rely on.
        taken = script.stem in sys.modules or script.stem in sys.stdlib_module_names
        self.entry = ModuleType(f"{script.stem}_game" if taken else script.stem)
        self.entry.__file__ = str(script)
        if script.name == "__main__.py" and script.with_name("__init__.py").is_file():
            self.entry.__package__ = self._import_package(script.parent)
        sys.modules[self.entry.__name__] = self.entry
        exec(self._compile(script.read_bytes(), str(script), self.entry.__name__, vars(self.entry)), vars(self.entry))

    def _compile(self, source: bytes, filename: str, name: str, namespace: dict[str, Any]) -> CodeType:
        if name in sys.modules:
            self.own[name] = sys.modules[name]
        source = self._source_in_force(filename, source)
        self._replay.note_code("__main__" if namespace is vars(self.entry) else name, filename, portable_digest(source))
        return self.codebase.add(name, filename, namespace, source, with_class_hook(source, filename))

    def _source_in_force(self, file: str, on_disk: bytes) -> bytes:
        if self._replay.mode == "live" and any(module.file == file for module in self.codebase.modules):
            return on_disk  # The game reloads a module by itself.
        self._replay.versions.note_loaded(file, on_disk)
        self.codebase.substitutes = self._replay.versions.originals
        return self.codebase.source_to_compile(file, on_disk)

    def _import_package(self, folder: Path) -> str:
        """Import the game's FOLDER as a package, whatever it is called, so that relative imports work."""
        spec = importlib.util.spec_from_file_location("framescope_game", file := folder / "__init__.py")
        assert spec is not None
        namespace = vars(sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec)))
        exec(self._compile(file.read_bytes(), str(file), spec.name, namespace), namespace)
        return spec.name

    def _instantiate(self) -> Game:
        if self._spec.function:
            maker = vars(self.entry).get(self._spec.function)
            game = maker() if callable(maker) else None
            game = game() if isinstance(game, type) else game
            if not isinstance(game, Game):
                raise FatalError(f"{self._spec.module}:{self._spec.function} must be a Game class, or return a Game")
            return game
        found = {value for value in vars(self.entry).values() if isinstance(value, type) and issubclass(value, Game)}
        leaves = [kind for kind in found - {Game} if not any(kind in other.__mro__[1:] for other in found)]
        leaves = [kind for kind in leaves if kind.__module__ == self.entry.__name__] or leaves
        if not leaves:
            raise FatalError(f"{self._spec.entry_file} imports framescope, but has no subclass of Game to run")
        if len(leaves) > 1:
            names = sorted(kind.__name__ for kind in leaves)
            module = self._spec.module or self._spec.name
            raise FatalError(f"there are several games ({', '.join(names)}); choose one, as in {module}:{names[0]}")
        return leaves[0]()
