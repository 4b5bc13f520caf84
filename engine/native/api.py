"""What a native game subclasses, and what it is handed."""

import io
import numbers
import os
import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ..core.commands.parser import Statement
from ..core.commands.registry import Source
from ..core.cvars.value_types import ValueType, type_of
from ..core.cvars.variable import CvarFlag
from ..core.engine import Engine
from ..core.errors import CommandError, GameError
from ..core.journal.data_versions import DataFile
from ..probe.sandbox.redirect import watched_files
from ..probe.source.instrument import portable_digest
from ..render.draw import Draw
from ..render.image import Image, load_image
from ..systems.content.decls import Record, decl_type
from ..systems.content.mounts import Archive, Copy, asset_name
from ..systems.storage.file_io import as_text
from . import zones
from .images import NativeImages
from .input import Input
from .services import GameServices
from .sounds import NativeSounds

API_VERSION = 4

_MAX_REMEMBERED = 1000
_MAX_COMMANDS = 256
_SCENE_COMMANDS = ("map", "menu", "closemenu", "loadgame")
_CVAR_COMMANDS = ("set", "seta", "reset", "toggle")

T = TypeVar("T")


class Decl:
    """A named block of keys and values from the game's files. It follows them as they are saved."""

    def __init__(self, record: Record, engine: "GameEngine") -> None:
        self.name = record.name
        self._record = record
        self._engine = engine

    @property
    def body(self) -> str:
        """The text between its braces, for a type whose syntax is the game's own. It is empty for a stand-in."""
        record = self._engine._services.decls.parsed(self._record)
        return record.block.body if record.block is not None and record.state == "parsed" else ""

    def get(self, key: str, default: T) -> T:
        """Return KEY's value, as the type of DEFAULT. Return DEFAULT if there is none, or it is of another type."""
        record = self._engine._services.decls.parsed(self._record)
        if (found := record.values.get(key.lower())) is None:
            return default
        asked = (found, repr(default))  # A game asks in every frame.
        if asked not in record.converted:
            kind = ValueType() if default is None else type_of(default)
            if len(record.converted) > _MAX_REMEMBERED:
                record.converted.clear()
            try:
                record.converted[asked] = kind.parse(found[0])
            except ValueError as error:
                record.converted[asked] = None
                self._engine._core.log.warning(f"{found[1]}: {key}: {error}")
        value: T | None = record.converted[asked]
        return default if value is None else value

    def __repr__(self) -> str:
        return f"<{self._record.type} {self.name}>"


class GameEngine:
    """The `engine` argument of a game's callbacks."""

    def __init__(self, core: Engine, services: GameServices, folder: Path) -> None:
        self.dt = 0.0  # this frame's length in seconds
        self.time = 0.0  # the sum of every dt so far
        self.frame = 0
        self.fps = 0  # frames in the last whole second of running; 0 until there has been one
        self.framebuffer = 0  # for `uses_gl`: bind this where a program with a window would bind 0
        self.input = Input()
        self.random = random.Random(core.journal.seed)
        self.hud: dict[str, object] = {}  # what the $names in the game's menus and HUD stand for
        self._core = core
        self._services = services
        self._folder = folder
        self._sounds = NativeSounds(core, services.sound)
        self._commands_given = (0, 0)  # in which frame, and how many
        self._images = NativeImages(core, folder)

    def image(self, path: str | os.PathLike[str]) -> Image:
        """Load a picture file, once: from the search path, or else relative to the game's entry file."""
        name = os.fspath(path)
        if name not in self._images.loaded:
            try:
                copy = None if os.path.isabs(name) else self._services.files.find(name)
            except CommandError:
                copy = None
            if copy is None:
                self._images.add(name, os.path.abspath(self._folder / name), lambda: load_image(self._folder / name))
            elif isinstance(copy.place, Archive):
                self._images.add(name, "", lambda: load_image(io.BytesIO(self.read_bytes(name))))
            else:
                self._images.add(name, os.path.abspath(copy.where), lambda: self._decode(copy))
        return self._images.loaded[name].image

    def read_bytes(self, name: str) -> bytes:
        """Return a file from the search path. Raise `OSError` if it is missing, too large, or outside."""
        return self._read(name).data

    def read_text(self, name: str) -> str:
        """Like `read_bytes`, but return text with LF line ends, however the file was saved."""
        where, data = self._read(name)
        try:
            return as_text(data, where)
        except CommandError as error:
            raise OSError(str(error)) from None

    def decl(self, type: str, name: str) -> Decl:
        """Return the decl NAME of that TYPE. If there is none, warn and return an empty stand-in."""
        return Decl(self._services.decls.find(_checked_type(type), name), self)

    def decls(self, type: str) -> list[Decl]:
        """Return all the decls of one type, in the order of their files."""
        return [Decl(record, self) for record in self._services.decls.defined(_checked_type(type))]

    def material(self, name: str) -> Image:
        """Return a material decl's image, which follows its files as they are saved."""
        return self._services.materials.image(name)

    def play(self, name: str, volume: float = 1.0) -> None:
        """Start a sound decl."""
        self._sounds.play(name, volume)

    def stop(self, name: str | None = None) -> None:
        """Stop a sound decl, or all of them."""
        self._sounds.stop(name)

    def text(self, key: str) -> str:
        """Return the text for a key such as "#str_100" in the current language. Any other text comes back as it is."""
        found = self._services.language.text(key)
        return self._core.replay.recall(key, found) if key.startswith("#") else found

    def command(self, text: str) -> None:
        """Run console commands once this frame is over."""
        self._command(text, lambda error: None)

    def zone(self, name: str) -> AbstractContextManager[None]:
        """Return a context manager for `with`. The profiler shows the block under NAME, and plots its time."""
        return zones.Zone(name)

    def counter(self, name: str, value: float) -> None:
        """Give the profiler a VALUE to plot under NAME."""
        if not isinstance(value, numbers.Real) or not abs(value) < 1e300:
            raise ValueError(f"a counter's value is a finite number, got {value!r}")
        zones.meters[-1].count(zones.checked_name(name), float(value))

    def error(self, message: str) -> NoReturn:
        """Abandon this frame and go to the main menu, or else pause. Unlike an exception, it needs no restart."""
        raise GameError(message)

    def _command(self, text: str, on_done: Callable[[str], None]) -> None:
        buffer = self._core.buffer
        frame, count = self._commands_given
        count = count + 1 if frame == self.frame else 1
        self._commands_given = self.frame, count
        if count > _MAX_COMMANDS:
            raise RuntimeError(f"the game gave over {_MAX_COMMANDS} commands in one frame; do they set each other off?")
        replay = self._core.replay
        statements = buffer.parse(text)
        if replay.is_repeating or replay.divergence is not None:
            return  # What they did is in the journal.
        if replay.mode != "live":
            statements = list(filter(self._only_changes_the_game, statements))
        buffer.submit(statements, Source.GAME, lambda reply: on_done(reply.error))

    def _only_changes_the_game(self, statement: Statement) -> bool:
        """Whether a recomputed frame may run STATEMENT. It must not save, quit or change a setting again."""
        first, second, *_ = (*statement.words, "", "")
        cvars = self._core.cvars
        names = cvars.matching(second if first.lower() in _CVAR_COMMANDS else first)
        return first.lower() in _SCENE_COMMANDS or (len(names) == 1 and CvarFlag.GAME in cvars.require(names[0]).flags)

    def _decode(self, copy: Copy) -> Image:
        try:
            return load_image(io.BytesIO(self._services.files.read(copy)))
        except CommandError as error:
            raise OSError(str(error)) from None

    def _read(self, name: str) -> DataFile:
        """Read a file. A replay gets it as it was, and the sandbox does that for those that the game writes."""
        files = self._services.files
        replay = self._core.replay
        versions = replay.versions.data
        moment = replay.moment
        is_replayed = replay.is_applying or (replay.is_running and replay.mode != "live")
        try:
            earlier = versions.recall(asset_name(name), moment) if is_replayed else None
            if earlier is not None and not replay.versions.is_written_by_game(earlier.where):
                if (watched := watched_files()) is not None and os.path.isfile(earlier.where):
                    watched.on_read(earlier.where, earlier.data)
                return earlier
            if (copy := files.find(name)) is None:
                raise FileNotFoundError(f"there is no {name} on the search path")
            file = DataFile(copy.where, files.read(copy))
            is_first = not versions.has(copy.name)
            if replay.mode == "repeat" and not is_replayed:  # An `eval` in the past is no part of the history.
                return file
            path = str(copy.place.path) if isinstance(copy.place, Archive) else copy.where
            is_kept = not replay.versions.is_written_by_game(path) and versions.keep(copy.name, moment, file, path)
            if is_first or is_replayed or not is_kept:
                replay.note_code(f"file {copy.name}", copy.where, portable_digest(file.data))
            return file
        except CommandError as error:
            raise OSError(str(error)) from None


def _checked_type(text: str) -> str:
    try:
        return decl_type(text)
    except CommandError as error:
        raise ValueError(str(error)) from None


class Game:
    """Subclass this once in the entry file. Only `frame` is required."""

    size: tuple[int, int] = (640, 480)
    fps: float = 60  # 0 is unlimited
    uses_gl = False
    framescope_api = 1  # the version of this API that the game needs

    def start(self, engine: GameEngine) -> None:
        """Called once, before the first frame."""

    def frame(self, engine: GameEngine) -> bool | None:
        """Move the game on by `engine.dt`. A true result ends it."""
        raise NotImplementedError

    def render(self, draw: Draw) -> None:
        """Called after `start`, and after every frame."""

    def focus_gained(self, engine: GameEngine) -> None:
        """The game's window has become active."""

    def focus_lost(self, engine: GameEngine) -> None:
        """The game's window is no longer active."""

    def exit_requested(self, engine: GameEngine) -> bool | None:
        """The user asks to close the game. Return False to refuse."""
        return True

    def start_map(self, engine: GameEngine, map: Decl) -> None:
        """Begin the level that a mapDef describes."""
        raise NotImplementedError

    def save_state(self) -> Any:
        """Return all that `load_state` needs, as data that JSON can hold."""
        raise NotImplementedError

    def load_state(self, engine: GameEngine, state: Any) -> None:
        """Go back to STATE. Its map has just been started."""
        raise NotImplementedError
