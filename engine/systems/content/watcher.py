"""Reloads decls, their assets and dictionaries when their files are saved."""

from collections.abc import Callable

from ...core.cvars.variable import CvarGroup
from ...core.engine import Engine
from ...core.errors import counted
from ...core.journal.journal import Edit
from ...core.service import Service
from ..storage.file_poller import FilePoller
from .decls import Decls, Record
from .language import Language
from .search_path import SearchPath

_MIN_POLL_INTERVAL_MS = 400.0


class Watcher(Service):
    """Polls the content files, reloads those that changed, and records each reload in the journal."""

    def __init__(self, engine: Engine, files: SearchPath, decls: Decls, language: Language) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._engine = engine
        self._files = files
        self._decls = decls
        self._language = language
        self._poller = FilePoller(engine.time.real_ms, _MIN_POLL_INTERVAL_MS)
        self.cvars = CvarGroup("Files")
        self._watching = self.cvars.add(
            "fs_watch", True, "Reload decls, their assets and dictionaries when they are saved. Never when headless."
        )
        language.on_change = self._language_changed

    def tick_ended(self) -> None:
        engine = self._engine
        if not (engine.real_time and self._watching.value) or engine.boot.busy or engine.control.is_busy:
            return
        if engine.game is not None and engine.control.seek_target is None:
            self._poller.poll(self._reload_changed_files)

    def _reload_changed_files(self) -> bool:
        changed_decls = self.reload_decls() if self._is_reload_due() else []
        has_language_changed = self._language.reload()
        return bool(changed_decls) or has_language_changed

    def reload_decls(self, everything: bool = False) -> list[Record]:
        """Reload the decl files that changed, or all with EVERYTHING. Return the decls that changed."""
        self._files.rescan()
        changed = self._decls.reload(everything)
        if changed:
            names = [f"{record.type} {record.name}" for record in changed]
            self._engine.log.info(f"Reloaded {names[0] if len(names) == 1 else counted(len(names), 'decl')}.")
            self._drop_later_reloads()
            self._journal(Edit("decls", self._decls.edition, names))
        return changed

    def _is_reload_due(self) -> bool:
        """Return whether to reload. In the past the decls differ from the files, and only a new save counts."""
        if not self._engine.replay.is_behind and self._engine.replay.loop is None:
            return True
        self._files.rescan()
        return self._decls.has_unseen_files()

    def _drop_later_reloads(self) -> None:
        """Discard the reloads after the cursor, because replaying them would bring older files back."""
        engine = self._engine
        loop = engine.replay.loop
        since = engine.frame if loop is None else min(engine.frame, loop[0])
        for frame, edits in engine.journal.edits.items():
            for edit in edits:
                if frame > since and edit.kind == "decls":
                    self._decls.drop_edition(edit.name)

    def _language_changed(self) -> None:
        self._journal(Edit("language", self._language.chosen.value))

    def _journal(self, edit: Edit) -> None:
        if not self._engine.boot.busy:
            self._engine.record_edit(edit)
            self.on_change()
