"""Hooks the JSON and TOML parsers, and gives them a data file's text with the tuned numbers written in.

A parser gets only text. It is known to be a file's when it equals that of a file which the game has just opened.
"""

from __future__ import annotations

import contextlib
import functools
import io
import locale
import os
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from ..asset_stamp import AssetStamp, asset_stamp
from ..data.formats import Outline, Parser, outline_json, outline_toml
from ..data.loaded import CallSite, DataReply
from ..data.naming import safe_name
from ..data.versions import DataVersion
from ..ownership import is_installed, is_plumbing
from ..patching.patches import Patches
from ..reload.codebase import Codebase
from ..sandbox.files import GameFiles
from .written_paths import WrittenPaths

MAX_FILE_BYTES = 4 << 20

Outliner = Callable[[str, Parser], Outline]

# `load` calls the `loads` of the module that defines it.
_PARSERS: dict[str, Outliner] = {
    "json": outline_json,
    "tomllib": outline_toml,
    "tomli": outline_toml,
    "toml": outline_toml,
}
_ENDINGS = (".json", ".toml")
_MOST_OPENED = 32  # files with those endings that have been opened and not yet parsed
_MOST_CALLS = 3
_FOLDERS_UP = 2  # from the entry file's, as in `src/game/main.py` beside `data/`
_USERS_FOLDERS = ("AppData", "Library")


AskEngine = Callable[[str, str, bytes], DataReply]  # It is given a file's path, its name in cvars and its contents.


class _Answered(NamedTuple):
    data: bytes
    epoch: tuple[int, bool]
    reply: DataReply


class _Match(NamedTuple):
    version: DataVersion
    text: Any  # for the parser
    calls: tuple[CallSite, ...]


class DataHooks:
    """Finds the file behind each call of a parser."""

    def __init__(self, codebase: Codebase, files: GameFiles, entry_file: Callable[[], str], ask: AskEngine) -> None:
        self._loaded = codebase.data
        self._tuned = codebase.numbers.tuned
        self._files = files
        self._context = files.context
        self._entry_file = entry_file
        self._ask = ask
        self._written_in_source = WrittenPaths(codebase.modules)
        self._opened: dict[str, bytes | None] = {}  # by absolute path, with the contents if they are not the disk's
        self._last_opened = ""  # whatever its ending
        self._contents: dict[str, tuple[AssetStamp, bytes]] = {}
        self._answers: dict[str, _Answered] = {}
        self._places: dict[str, tuple[str, str]] = {}  # by absolute path: the real path, and the name or ""

    def install(self, patches: Patches) -> None:
        self._files.on_read = self.note_read
        self._loaded.is_written = lambda path: path in self._files.writes or path in self._written_in_source
        self._loaded.frame = lambda: self._context.frame
        for name, outliner in _PARSERS.items():
            patches.after_import(name, functools.partial(self._hook_parser, patches, outliner))

    def note_read(self, file: Any, data: bytes | None) -> None:
        """Note that the game has opened FILE for reading, or has been given DATA as its contents."""
        if not isinstance(file, (str, bytes, os.PathLike)):
            return
        with self._context.unwatched(), contextlib.suppress(OSError):
            path = self._last_opened = self._files.real_path(os.path.abspath(os.fsdecode(file)))
            if path.lower().endswith(_ENDINGS) or data is not None:
                self._opened.pop(path, None)
                self._opened[path] = data
                if len(self._opened) > _MOST_OPENED:
                    self._opened.pop(next(iter(self._opened)), None)

    def _hook_parser(self, patches: Patches, outliner: Outliner, module: Any) -> None:
        real = getattr(module, "loads", None)
        home = sys.modules.get(getattr(real, "__module__", ""))
        if real is None or home is None or self._context.is_own(getattr(module, "__file__", None) or ""):
            return

        def outline(text: str) -> Outline:
            return outliner(text, real)

        hook = self._hooked(real, outline)
        for holder in dict.fromkeys((module, home)):
            patches.attribute(holder, "loads", hook)
        if type(real) is not FunctionType:  # A compiled `tomli.load` does not look `loads` up.
            patches.attribute(module, "load", self._hooked(module.load, outline, takes_file=True))

    def _hooked(self, real: Parser, outline: Callable[[str], Outline], takes_file: bool = False) -> Parser:
        @functools.wraps(real)
        def parse(*arguments: Any, **keywords: Any) -> Any:
            source: Any = arguments[0] if arguments else None
            is_file = takes_file and type(source) is io.BufferedReader and not source.closed
            if is_file:
                source = source.read()
                arguments = (io.BytesIO(source), *arguments[1:])
            match = self._match(source, outline) if is_file or not takes_file else None
            try:
                if match is None:
                    return real(*arguments, **keywords)
                result = real(io.BytesIO(match.text) if is_file else match.text, *arguments[1:], **keywords)
            except BaseException as error:  # The game's traceback must not have this function in it.
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                raise
            self._loaded.note_load(match.version, match.calls, result)
            return result

        return parse

    def _match(self, text: Any, outline: Callable[[str], Outline]) -> _Match | None:
        """Return the file that TEXT is from, with the text to parse instead. Return None if it has nothing to tune."""
        context = self._context
        if not (self._opened or self._last_opened) or type(text) not in (str, bytes) or context.is_worker:
            return None
        if not (calls := self._calls_from(sys._getframe(2))) or not context.is_watching:
            return None
        with context.unwatched():
            if (source := self._source_of(text)) is None:
                return None
            path, module, data, encoding = source
            if (version := self._version_of(path, module, data, outline)) is None:
                return None
        tuned = version.tuned_data(dict(self._tuned))
        if tuned != data:
            with contextlib.suppress(UnicodeError):
                text = tuned.decode(encoding) if encoding else tuned
        return _Match(version, text, calls)

    def _calls_from(self, frame: FrameType | None) -> tuple[CallSite, ...]:
        """Return the game's calls that have led to FRAME, or none if it is Framescope that is parsing."""
        calls: list[CallSite] = []
        callee = "loads"
        while frame is not None and len(calls) < _MOST_CALLS:
            code = frame.f_code
            if self._context.is_own(code.co_filename):
                calls.append(CallSite(code, frame.f_lineno, frame.f_lasti, callee))
            elif calls or is_plumbing(code.co_filename):
                break
            callee = code.co_name
            frame = frame.f_back
        return tuple(calls)

    def _source_of(self, text: str | bytes) -> tuple[str, str, bytes, str] | None:
        """Return the path, the name, the contents and the encoding of the opened file that TEXT is from."""
        candidates = dict.fromkeys(filter(None, (self._last_opened, *reversed(list(self._opened)))))
        self._last_opened = ""
        for opened in candidates:
            path, module = self._place_of(opened)
            data = (self._opened.get(opened) or self._read(path)) if module else None
            encoding = None if data is None else _encoding_of(data, text)
            if data is None or encoding is not None:
                self._opened.pop(opened, None)
            if data is not None and encoding is not None:
                return path, module, data, encoding
        return None

    def _read(self, path: str) -> bytes | None:
        """Return what the game finds at PATH, or None for a save or a file that is too large."""
        place = self._files.locate(path)
        stamp = asset_stamp(place)
        if path in self._files.writes or not 0 < stamp[2] <= MAX_FILE_BYTES:
            return None
        if path not in self._contents or self._contents[path][0] != stamp:
            try:
                with open(place, "rb") as file:
                    self._contents[path] = stamp, file.read(MAX_FILE_BYTES)
            except OSError:
                return None
        return self._contents[path][1]

    def _version_of(self, path: str, module: str, data: bytes, outline: Callable[[str], Outline]) -> DataVersion | None:
        """Return the version of PATH that the game must get now, given that it has read DATA."""
        if self._loaded.is_written(path) or (reply := self._reply_for(path, module, data)).is_save:
            return None
        data = data if reply.data is None else reply.data
        version = self._loaded.versions.get(path)
        if version is None or version.data != data:
            version = DataVersion(path, module, data, outline, version)
            self._loaded.add(version, asks_for_values=not self._context.is_worker)
        return version

    def _reply_for(self, path: str, module: str, data: bytes) -> DataReply:
        """Ask the engine, unless its last reply still holds: a game may load a file in every frame."""
        epoch = self._files.rewinds, self._context.is_live
        last = self._answers.get(path)
        if self._context.is_worker:
            return DataReply() if last is None else DataReply(last.reply.is_save)
        is_due = last is not None and last.reply.until is not None and self._context.frame >= last.reply.until
        if last is None or is_due or last.epoch != epoch or last.data != data:
            last = self._answers[path] = _Answered(data, epoch, self._ask(path, module, data))
        return last.reply

    def _place_of(self, opened: str) -> tuple[str, str]:
        """Return a file's real path, and what its numbers' names begin with: "" if it is not the game's."""
        if opened not in self._places:
            path = os.path.realpath(opened)
            module = _module_name(path, os.path.realpath(self._entry_file()))
            is_taken = any(name == module and other != path for other, name in self._places.values() if name)
            self._places[opened] = path, f"{module}-{len(self._places)}" if is_taken else module
        return self._places[opened]


def _module_name(path: str, entry_file: str) -> str:
    """Return PATH from the game's folder, with dots between its parts. Return "" for a library's or the user's file."""
    folder = os.path.dirname(entry_file)
    for level in range(1 if is_installed(entry_file) else 1 + _FOLDERS_UP):
        if path.startswith(folder + os.sep):
            relative = path[len(folder) + 1 :]
            *folders, name = relative.split(os.sep)
            is_users = level > 0 and any(part.startswith(".") or part in _USERS_FOLDERS for part in (*folders, name))
            parts = [*folders, *name.split(".")]
            return "" if is_users or is_installed(relative) or is_plumbing(path) else ".".join(map(safe_name, parts))
        folder = os.path.dirname(folder)
    return ""


def _encoding_of(data: bytes, text: str | bytes) -> str | None:
    """Return the encoding in which the game has read DATA as TEXT: "" if TEXT is bytes, and None if it has not."""
    if isinstance(text, bytes):
        return "" if text.strip() == data.strip() else None
    wanted = _plain(text)
    if len(data) > 4 * len(wanted) + 1024:
        return None
    others = () if data.isascii() else ("utf-8-sig", locale.getpreferredencoding(False), "cp1252", "latin-1")
    for encoding in ("utf-8", *others):
        with contextlib.suppress(UnicodeError):
            if _plain(data.decode(encoding)) == wanted:
                return encoding
    return None


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
