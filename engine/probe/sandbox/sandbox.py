"""All of a game's dealings with the world outside its process, and their changes between live frames and a replay."""

from __future__ import annotations

import os
import threading
from time import monotonic, sleep
from typing import Any, NamedTuple, TypedDict

from .bells import Bells
from .callers import is_for_workers
from .context import Context
from .databases import Databases
from .descriptors import OpenFile, point_at, remap, shared_mappings
from .file_hooks import watch_files
from .files import NO_FILES, GameFiles, Snapshot
from .going_live import leave_overlay
from .guard import guard
from .import_hooks import watch_imports
from .ledger import Ledger
from .links import Links
from .patches import Patches
from .programs import Programs
from .replies import Replies
from .sockets import watch_sockets
from .tls import watch_tls
from .worker_sockets import watch_worker_sockets
from .worker_stops import note_replay, stop_worker
from .workers import Workers

_FLUSH_TIMEOUT_SECONDS = 2


class GoingLive(TypedDict):
    """What the engine says when frames are to be live from here on."""

    replies: str  # the file for this stretch's replies
    recovery: str  # the folder for copies of what a new future overwrites
    shared_until: int | None  # the last frame in common with the future that wrote the disk; None if this is that one
    awaits_flush: bool  # whether the last live process may still be writing out its buffers


class Moment(NamedTuple):
    """The game's dealings so far, as a checkpoint keeps them."""

    files: Snapshot
    conversations: frozenset[str]
    frame: int


START = Moment(NO_FILES, frozenset(), 0)


class Sandbox:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self.context = context
        self.files = GameFiles(context, ledger)
        self.replies = Replies(context)
        self._bells = Bells(self.replies)
        self.links = Links(self.replies, self._bells)
        self.programs = Programs(self.replies, self.files, self._bells)
        self.databases = Databases(self.files)
        self.workers = Workers(self)
        self._patches = Patches()
        context.on_worker_stop = self._stop_worker

    def install(self) -> None:
        patches = self._patches
        watch_files(self.files, patches)
        watch_imports(self.files, patches)
        watch_sockets(self.links, self.replies, patches)
        patches.after_import("ssl", lambda ssl: watch_tls(ssl, self.links, self.context, patches))
        patches.after_import("tempfile", self._repeat_temporary_names)
        self._bells.watch(patches)
        self.programs.watch(patches)
        self.databases.watch(patches)
        self.workers.watch(patches)
        watch_worker_sockets(self.context, self.files.ledger.scratch, patches)

    def uninstall(self) -> None:
        guard(None)
        self.links.close()
        self._patches.undo()

    @property
    def tie(self) -> str:
        """What the game has open that no copy of its process could take over, if anything."""
        if self.links.are_open:
            return "the game has a network socket"
        if self.programs.are_running:
            return "the game is dealing with another process"
        with self.context.unwatched():
            return "the game has a database open" if self.databases.are_open else ""

    def begin_frame(self, number: int) -> None:
        self.note_writes()
        self.context.frame = number
        self.context.is_in_frame = True
        if not self.context.is_live:
            self.replies.frame_began()

    def end_frame(self) -> bool:
        """Say whether a replay would have to stop in this frame."""
        context = self.context
        self.note_writes()
        context.frame += context.is_in_frame
        context.is_in_frame = False
        is_unrepeatable, context.is_unrepeatable = context.is_unrepeatable, False
        return is_unrepeatable

    def note_writes(self) -> None:
        if self.files.in_use:
            with self.context.unwatched():
                self.files.note_writes()

    def moment(self) -> Moment:
        with self.context.unwatched():
            return Moment(self.files.snapshot(), frozenset(self.replies.used), self.context.frame)

    def note_others_writes(self) -> None:
        """Call this while the game rests. If it has no threads, a change to a file that it holds is another's."""
        with self.context.unwatched():
            for path in list(self.files.in_use) if threading.active_count() == 1 else ():
                if self.files.writes[path].is_append:
                    self.files.note_outside_change(path)

    def leave(self) -> None:
        """The live game is being left. Write out its buffers, and say how its files stand."""
        if not self.context.is_live:
            return
        with self.context.unwatched():
            self.files.flush()
            self.files.note_writes()
            self.files.ledger.set_last_writes(self.files.writes)

    def rewind(self, moment: Moment, stretches: list[Any], open_files: list[OpenFile]) -> None:
        """Begin a replay from MOMENT. OPEN_FILES, with their offsets as they were then, are given their copies."""
        with self.context.unwatched():
            self.context.is_live = False
            self.context.frame = moment.frame
            self.files.rewind(moment.files)
            self.replies.rewind(stretches, set(moment.conversations))
            self.links.rewind()
            overlay = self.files.overlay
            assert overlay is not None
            note_replay(self.files.ledger.scratch, overlay.folder)
            for file in open_files:
                if file.is_writable:
                    point_at(file, overlay.take_in(file.path))
                    self.files.keep_in_use(file.path)
                else:
                    point_at(file, place if os.path.isfile(place := overlay.where(file.path)) else file.path)
            guard(self.files)

    def mapped(self) -> dict[str, str]:
        """For each file that is mapped into this process for sharing, the path that the game knows it by."""
        overlay = self.files.overlay
        with self.context.unwatched():
            return {each.path: overlay.real_path(each.path) if overlay else each.path for each in shared_mappings()}

    def remap(self, mapped: dict[str, str]) -> None:
        """Map the overlay's copies in the place of the files that were MAPPED before the rewind."""
        overlay = self.files.overlay
        assert overlay is not None
        with self.context.unwatched():
            remap(lambda name: overlay.where(mapped[name]) if name in mapped else None)

    def go_live(self, how: GoingLive) -> None:
        context, files = self.context, self.files
        with context.unwatched(), files.lock:
            lost = []
            if files.overlay is not None:
                self._await_flush(how["awaits_flush"])
                in_use = set(files.in_use)
                reconnections = self.databases.detach()
                folder = files.overlay.folder
                leave_overlay(files, how["shared_until"], how["recovery"])
                for reconnect in reconnections:
                    try:
                        reconnect()
                    except Exception as error:
                        context.on_notice(f"A database could not be opened again for the live game: {error}")
                files.in_use |= in_use  # The databases among them were closed for a moment.
                lost = self.links.go_live(is_same_future=how["shared_until"] is None) + self.programs.go_live()
                self.workers.go_live(folder, how["replies"])
            context.is_live = True
            self.replies.go_live(how["replies"])
        for action in lost:
            context.on_notice(f"What the game began when it chose to {action} cannot go on here. It sees that end.")

    def _stop_worker(self, why: str) -> None:
        if (overlay := self.files.overlay) is not None:
            stop_worker(self.files.ledger.scratch, overlay.folder, why)

    def _await_flush(self, is_expected: bool) -> None:
        ledger, deadline = self.files.ledger, monotonic() + _FLUSH_TIMEOUT_SECONDS * is_expected
        ledger.refresh()
        while ledger.last_writes is None and monotonic() < deadline:
            sleep(0.001)
            ledger.refresh()

    def _repeat_temporary_names(self, tempfile: Any) -> None:
        """A temporary file gets the name that it had live, so that a replay's paths and commands are the same."""
        real = tempfile._RandomNameSequence.__next__

        def __next__(names: Any) -> str:
            is_for_game = self.context.is_watching and not is_for_workers(self.context)
            conversation = self.replies.find("a temporary name", "") if is_for_game else None
            if conversation is None or not (self.context.is_live or conversation.peek("name")):
                return str(real(names))
            if self.context.is_live:
                return str(conversation.record("name", lambda: real(names)))
            return str(conversation.take_or_repeat("name").give())

        self._patches.attribute(tempfile._RandomNameSequence, "__next__", __next__)
