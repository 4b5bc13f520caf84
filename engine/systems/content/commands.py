"""The commands that list and reload a game's files, decls and dictionaries."""

import fnmatch
from typing import Any, Literal

from ...core.commands.patterns import name_matches
from ...core.commands.registry import DeclType, command
from ...core.errors import CommandError, counted
from .decls import Decls, decl_type
from .language import Language
from .mounts import Archive
from .search_path import SearchPath
from .watcher import Watcher

Rows = list[dict[str, Any]]


def _file_listing(rows: Rows) -> str:
    lines = [
        f"{row['name']}  {row['source']}" + "".join(f"\n    hides {hidden}" for hidden in row["hides"]) for row in rows
    ]
    return "\n".join([*lines, counted(len(rows), "file")])


def _decl_listing(rows: Rows) -> str:
    lines = []
    for row in rows:
        where = f" {row['file']}:{row['line']}" if row["file"] else ""
        lines.append(f"{row['type']:<10} {row['name']:<24} {row['state']:<10}{where}")
    return "\n".join([*lines, counted(len(rows), "decl")])


class ContentCommands:
    """Provides the commands for the search path, decls and dictionaries."""

    def __init__(self, files: SearchPath, decls: Decls, language: Language, watcher: Watcher) -> None:
        self._files = files
        self._decls = decls
        self._language = language
        self._watcher = watcher

    @command("path", any_time=True, show=lambda rows: "\n".join(row["path"] for row in rows))
    def path(self) -> Rows:
        """List the search path's folders and archives. The first that has a file wins."""
        return [
            {"path": str(place.path), "kind": "archive" if isinstance(place, Archive) else "folder"}
            for place in self._files.places
        ]

    @command("dir", any_time=True, show=_file_listing)
    def folder(self, folder: str = "", extension: str = "") -> Rows:
        """List the files in one FOLDER of the search path, with the copy that wins and those that it hides."""
        rows = self.tree(folder, extension)
        depth = len([part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")])
        return [row for row in rows if row["name"].count("/") == depth]

    @command("dirtree", any_time=True, show=_file_listing)
    def tree(self, folder: str = "", extension: str = "") -> Rows:
        """Like `dir`, with the folders below it too."""
        return [
            {"name": name, "size": winner.size, "source": winner.where, "hides": [copy.where for copy in hidden]}
            for name, (winner, *hidden) in self._files.under(folder).items()
            if fnmatch.fnmatchcase(name, "*" + extension.lower())
        ]

    @command("listDecls", any_time=True, show=_decl_listing)
    def list_decls(self, type: DeclType = "all", pattern: str = "") -> Rows:
        """List the decls of one TYPE, or all, with their state and where each is defined."""
        kind = "" if type.lower() == "all" else decl_type(type)
        return [
            {
                "type": record.type,
                "name": record.name,
                "state": record.state,
                "file": record.copy and record.copy.where,
                "line": record.block and record.block.line,
            }
            for record in self._decls
            if kind in ("", record.type) and name_matches(pattern, record.name)
        ]

    @command("printDecl")
    def print_decl(self, type: DeclType, name: str) -> str:
        """Parse a decl, and show its source. It fails if the decl has a fault."""
        record = self._decls.require(decl_type(type), name)
        if record.problem or record.block is None:
            raise CommandError(record.problem)
        return record.block.text

    @command("reloadDecls", show=lambda names: "" if names else "no decl has changed")
    def reload_decls(self, which: Literal["all"] | None = None) -> list[str]:
        """Read the decl files and assets that changed, or all of them, and parse again the decls that are in use."""
        return [record.name for record in self._watcher.reload_decls(everything=which is not None)]

    @command("reloadLanguage", any_time=True)
    def reload_language(self) -> None:
        """Read the dictionaries of sys_lang again."""
        self._language.reload(everything=True)

    @command("translate", any_time=True)
    def translate(self, key: str) -> str:
        """Show a key such as #str_100 in the current language."""
        return self._language.text(key)
