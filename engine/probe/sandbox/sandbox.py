"""Owns the parts of the sandbox, and switches them all between live frames and a replay."""

from __future__ import annotations

import os
import sys
import threading
from time import monotonic, sleep
from typing import Any, NamedTuple, TypedDict

from ..patching.patches import Patches
from .audit import guard
from .context import Context
from .databases import Databases
from .descriptors import OpenFile
from .disk_sync import leave_overlay
from .file_hooks import watch_files
from .files import GameFiles
from .import_hooks import watch_imports
from .ledger import Ledger
from .libraries import watch_libraries
from .memory_maps import remap, shared_mappings, watch_memory_maps
from .programs import Programs
from .readiness import ReadySignals
from .replies import Replies
from .snapshots import NO_FILES, Snapshot
from .socket_hooks import watch_sockets
from .system import descriptors
from .temporary_names import watch_temporary_names
from .tls_hooks import watch_tls
from .tracked_sockets import SocketTable
from .worker_hooks import Workers
from .worker_sockets import watch_worker_sockets
from .worker_stops import note_replay, stop_worker

_FLUSH_TIMEOUT_SECONDS = 2


class GoLiveRequest(TypedDict):
    """The engine's request to make the following frames live."""

    replies: str  # the file for the replies of the live frames that follow
    recovery: str  # the folder for copies of what a new future overwrites
    shared_until: int | None  # the last frame in common with the future that wrote the disk; None if this is that one
    awaits_flush: bool  # whether the last live process may still be writing out its buffers


class SandboxState(NamedTuple):
    """The sandbox's state between two frames, which a checkpoint stores."""

    files: Snapshot
    channels: frozenset[str]  # the keys of those that have been opened
    frame: int


START = SandboxState(NO_FILES, frozenset(), 0)


class Sandbox:
    """The sandbox of one game process. It starts live."""

    def __init__(self, context: Context, ledger: Ledger) -> None:
        self.context = context
        self.files = GameFiles(context, ledger)
        self.replies = Replies(context)
        self._ready_signals = ReadySignals(self.replies)
        self.links = SocketTable(self.replies, self._ready_signals)
        self.programs = Programs(self.replies, self.files, self._ready_signals)
        self.databases = Databases(self.files)
        self.workers = Workers(self.files, self.replies)
        self.patches = Patches()
        context.on_worker_stop = self._stop_worker

    def install(self) -> None:
        """Install all the hooks."""
        patches = self.patches
        watch_files(self.files, patches)
        watch_libraries(patches)
        watch_memory_maps(self.context, patches)
        watch_imports(self.files, patches)
        watch_sockets(self.links, self.replies, patches)
        patches.after_import("ssl", lambda ssl: watch_tls(ssl, self.links, self.context, patches))
        patches.after_import("tempfile", lambda module: watch_temporary_names(module, self.replies, patches))
        self._ready_signals.watch(patches)
        self.programs.watch(patches)
        self.databases.watch(patches)
        self.workers.watch(patches)
        watch_worker_sockets(self.context, self.files.ledger.scratch, patches)
        if sys.platform == "win32":
            from .windows_hooks.install import watch_windows

            watch_windows(self.replies, self.links, patches)

    def uninstall(self) -> None:
        """Remove the hooks, and close the sockets that the sandbox holds."""
        guard(None)
        self.links.close()
        self.patches.undo()

    @property
    def fork_blocker(self) -> str:
        """Why the process cannot be forked for a checkpoint, such as an open socket. It is "" if it can be."""
        if self.links.are_open:
            return "the game has a network socket"
        if self.programs.are_running:
            return "the game is dealing with another process"
        with self.context.unwatched():
            return "the game has a database open" if self.databases.are_open else ""

    def begin_frame(self, number: int) -> None:
        """Start frame NUMBER. In a replay, give the game's threads the replies that are due."""
        self.note_writes()
        self.context.frame = number
        self.context.is_in_frame = True
        if not self.context.is_live:
            self.replies.waiters.deliver_due_replies()

    def end_frame(self) -> str:
        """End the frame. Return why a replay would have to stop in it, or "" if it would not."""
        context = self.context
        self.note_writes()
        if context.is_in_frame:
            context.frame += 1
        context.is_in_frame = False
        why, context.why_unrepeatable = context.why_unrepeatable, ""
        return why

    def note_writes(self) -> None:
        """Record the changes to the game's open files. Call this after the game's code has run."""
        if self.files.in_use:
            with self.context.unwatched():
                self.files.note_writes()

    def moment(self) -> SandboxState:
        """Return the state for a checkpoint. Raise `OSError` or `SnapshotTooSoon`, as `GameFiles.snapshot` does."""
        with self.context.unwatched():
            return SandboxState(self.files.snapshot(), frozenset(self.replies.used), self.context.frame)

    def record_external_appends(self) -> None:
        """Record what other programs have appended to the game's open logs. Call this while the game is paused.

        If the game has threads, the change may be its own, so nothing is recorded.
        """
        if threading.active_count() > 1:
            return
        with self.context.unwatched():
            for path in list(self.files.in_use):
                if self.files.writes[path].is_append:
                    self.files.record_external_change(path)

    def leave(self) -> None:
        """Flush the live game's files and record their state, before its process is rewound or ended."""
        if not self.context.is_live:
            return
        with self.context.unwatched():
            self.files.flush()
            self.files.note_writes()
            self.files.ledger.set_last_writes(self.files.writes)

    def rewind(self, moment: SandboxState, reply_files: list[Any], open_files: list[OpenFile]) -> None:
        """Start a replay from MOMENT. OPEN_FILES, with their offsets as they were then, are pointed at copies."""
        with self.context.unwatched():
            self.context.is_live = False
            self.context.frame = moment.frame
            self.files.rewind(moment.files)
            self.replies.rewind(reply_files, set(moment.channels))
            self.links.rewind()
            overlay = self.files.overlay
            assert overlay is not None
            note_replay(self.files.ledger.scratch, overlay.folder)
            for file in open_files:
                if file.is_writable:
                    descriptors.point_at(file, overlay.copy_up(file.path))
                    self.files.mark_in_use(file.path)
                else:
                    place = overlay.locate(file.path)
                    descriptors.point_at(file, place if os.path.isfile(place) else file.path)
            guard(self.files)

    def mapped(self) -> dict[str, str]:
        """Return the path that the game knows, for each file that this process has a shared mapping of."""
        with self.context.unwatched():
            return {mapping.path: self.files.key_of(mapping.path) for mapping in shared_mappings()}

    def remap(self, mapped: dict[str, str]) -> None:
        """Map the overlay's copies in the place of the files that were MAPPED before the rewind."""
        overlay = self.files.overlay
        assert overlay is not None
        with self.context.unwatched():
            remap(lambda name: overlay.locate(mapped[name]) if name in mapped else None)

    def go_live(self, request: GoLiveRequest) -> None:
        """Make the following frames live. After a replay, first move the game back to the real files and sockets."""
        context = self.context
        with context.unwatched(), self.files.lock:
            overlay = self.files.overlay
            lost = [] if overlay is None else self._end_replay(request, overlay.folder)
            context.is_live = True
            self.replies.go_live(request["replies"])
        for action in lost:
            context.on_notice(f"What the game began when it chose to {action} cannot go on here. It sees that end.")

    def _end_replay(self, request: GoLiveRequest, overlay_folder: str) -> list[str]:
        """Leave the overlay and reconnect. Return the action of each socket or program that cannot continue."""
        self._await_flush(request["awaits_flush"])
        in_use = set(self.files.in_use)
        reconnections = self.databases.detach()
        leave_overlay(self.files, request["shared_until"], request["recovery"])
        for reconnect in reconnections:
            try:
                reconnect()
            except Exception as error:
                self.context.on_notice(f"A database could not be opened again for the live game: {error}")
        self.files.in_use |= in_use  # The databases among them were closed for a moment.
        lost = self.links.go_live(is_same_future=request["shared_until"] is None)
        lost += self.programs.go_live()
        self.workers.go_live(overlay_folder, request["replies"])
        return lost

    def _stop_worker(self, why: str) -> None:
        if (overlay := self.files.overlay) is not None:
            stop_worker(self.files.ledger.scratch, overlay.folder, why)

    def _await_flush(self, is_expected: bool) -> None:
        """Read the ledger. If the last live process IS_EXPECTED to report its writes, wait for that."""
        ledger = self.files.ledger
        deadline = monotonic() + _FLUSH_TIMEOUT_SECONDS
        ledger.refresh()
        while is_expected and ledger.last_writes is None and monotonic() < deadline:
            sleep(0.001)
            ledger.refresh()
