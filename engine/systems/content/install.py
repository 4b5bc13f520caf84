"""Adds the search path, decls and language files to an engine."""

from pathlib import Path
from typing import NamedTuple

from ...core.engine import Engine
from .commands import ContentCommands
from .decl_syntax import TYPES
from .decls import Decls
from .language import Language
from .search_path import SearchPath
from .watcher import Watcher


class Content(NamedTuple):
    """The parts that other features use."""

    files: SearchPath
    decls: Decls
    language: Language


def install(engine: Engine, start_folder: Path, game_folder: Path, save_folder: Path) -> Content:
    """Register the content commands, cvars and file watcher with ENGINE."""
    files = SearchPath(engine.log, start_folder, game_folder, save_folder)
    decls = Decls(engine.log, files)
    language = Language(engine.log, files)
    watcher = Watcher(engine, files, decls, language)
    watcher.on_change = engine.redraw_if_still

    def names_of(decl_type: str) -> list[str]:
        return [record.name for record in decls.defined(decl_type)]

    engine.features.add(
        commands=[ContentCommands(files, decls, language, watcher)],
        cvars=[language.cvars, files.cvars, watcher.cvars],
        services=[watcher],
        completions={
            "decl type": TYPES.values,
            "map": lambda: names_of("mapDef"),
            "menu": lambda: names_of("gui"),
            "sound": lambda: names_of("sound"),
        },
    )
    return Content(files, decls, language)
