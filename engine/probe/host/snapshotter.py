"""Takes and restores the snapshots of a hosted game, which stay in its process."""

from __future__ import annotations

import _thread
import atexit
import os
import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter
from types import FrameType
from typing import NamedTuple

from ..frame_report import FrameReport, Place
from ..protocol import RestoreSnapshot, SnapshotRestored, SnapshotResult, TakeSnapshot
from ..sandbox.in_place import InPlaceState, rewind_in_place, save_in_place
from ..sandbox.sandbox import Sandbox
from ..sandbox.snapshots import SnapshotTooSoon
from ..snapshots import buffers
from ..snapshots.buffers import TooLarge
from ..snapshots.digest import Digest
from ..snapshots.keeper import Keeper, Refusal, Roots, Snapshot
from ..snapshots.other_threads import OtherThreads
from ..snapshots.reentry import Call, Reentry, calls_of
from ..snapshots.stack import Shape, StackShapes, kept_frames, why_asyncio_is_busy
from ..threads.arrival_order import Mailbox
from ..threads.game_threads import GameThreads
from ..tunables.tunables import Tunables
from .arrival import InputArrival
from .entry import Entry
from .lockstep import Lockstep
from .pixels import PixelWriter
from .toolkit import ToolkitState

_MAX_NAMED_FUNCTIONS = 4
_KEPT_CLASSES = (Lockstep, InputArrival, Mailbox)  # The objects of our other classes are no part of the game's state.


class _Key(NamedTuple):
    """Where and how the game is parked."""

    shape: Shape
    set_up: tuple[object, ...]  # of its window, its threads and the like


class _Kept(NamedTuple):
    """A snapshot, with what it needs from the host."""

    snapshot: Snapshot
    place: Place
    key: _Key
    calls: list[Call]  # its stack, outermost first
    sandbox: InPlaceState
    tunables: object
    toolkit: object
    environment: dict[str, str]
    picture: tuple[buffers.Chunks, int, int] | None  # with its width and height


class Snapshotter:
    """Holds the snapshots by the engine's numbers for them, and tells the engine where the game is parked."""

    # Set before the game runs. It parks the game on a stack that a restore has made, as `Lockstep.park` would, and
    # sends the engine the restore's result.
    park_again: Callable[[SnapshotRestored], float]

    def __init__(
        self,
        sandbox: Sandbox,
        pixels: PixelWriter,
        toolkit: ToolkitState,
        tunables: Tunables,
        threads: GameThreads,
        roots: list[object],
        seed: int,
    ) -> None:
        """ROOTS are the host's own objects that a frame can read, such as the clock."""
        self._sandbox = sandbox
        self._pixels = pixels
        self._toolkit = toolkit
        self._tunables = tunables
        self._threads = OtherThreads(threads, _count_other_threads)
        self._roots: Roots = [("(Framescope's hooks)", root) for root in roots]
        usual = toolkit.surroundings
        surroundings = usual._replace(is_ours_kept=lambda kind: kind in _KEPT_CLASSES or usual.is_ours_kept(kind))
        self._keeper = Keeper(tunables.codebase, surroundings, seed)
        self._shapes = StackShapes()
        self._last_environment: dict[str, str] = {}
        self._kept: dict[int, _Kept] = {}
        self._reported: _Key | None = None  # what the last place that the engine was given stands for

    def report(self, report: FrameReport) -> None:
        """Add to REPORT where the game is parked, if that has changed and there is a snapshot for it to matter to."""
        if self._kept and (stack := _parked_stack()):
            key = self._key_of(stack)
            if key != self._reported:
                self._reported = key
                report["place"] = self._place_of(stack, key)

    def take(self, request: TakeSnapshot) -> SnapshotResult:
        """Take a snapshot, if that can be done."""
        began = perf_counter()
        result = SnapshotResult(
            kind="snapshot_result",
            id=request["id"],
            why_not="",
            place=None,
            new_bytes=0,
            total_bytes=0,
            ms=0.0,
            is_alone=False,
        )
        try:
            kept = self._kept[request["id"]] = self._take(request["max_bytes"])
            result["place"] = kept.place
            result["new_bytes"] = kept.snapshot.new_bytes
        except Refusal as refusal:
            result["why_not"] = str(refusal)
            if refusal.outdates_others:
                self.drop_all()
        except SnapshotTooSoon:
            pass
        result["is_alone"] = self._kept.keys() <= {request["id"]}
        result["total_bytes"] = self._keeper.total_bytes
        result["ms"] = (perf_counter() - began) * 1000
        return result

    def restore(self, request: RestoreSnapshot) -> SnapshotRestored:
        """Put the game back. If that fails, the engine must load it again.

        If the snapshot has another stack, this does not return, and the game carries on in `park_again`.
        """
        kept = self._kept.get(request["id"])
        stack = _parked_stack()
        key = self._key_of(stack) if stack else None
        if kept is None or key is None or (key.shape.fixed, key.set_up) != (kept.key.shape.fixed, kept.key.set_up):
            return self._refuse("the game is no longer parked as it was")
        self._sandbox.databases.close_all()
        rewind_in_place(self._sandbox, kept.sandbox, request["reply_files"])
        if key.shape != kept.key.shape:
            Reentry(stack[:0:-1], kept.calls, partial(self._arrive, kept, request)).begin()
        return self._write_back(kept, request)

    def drop(self, number: int) -> None:
        if (kept := self._kept.pop(number, None)) is not None:
            self._keeper.drop(kept.snapshot)
        if not self._kept:
            self._shapes.shape_of([])  # It lets go of the frames that it knows.

    def drop_all(self) -> None:
        for number in list(self._kept):
            self.drop(number)

    def digest(self, held: Roots) -> Digest | None:
        """Hash the game's state, with what is HELD for it, unless it is not parked or a thread may be changing it."""
        stack = _parked_stack()
        return self._keeper.digest(held, kept_frames(stack)) if stack and self._threads.are_in_step else None

    def _take(self, max_bytes: int) -> _Kept:
        stack = _parked_stack()
        if not stack:
            raise Refusal("the game is not between two frames")
        if why := self._toolkit.why_no_snapshots():
            raise Refusal(why, outdates_others=True)
        if why := self._threads.why_busy or self._sandbox.fork_blocker or why_asyncio_is_busy():
            raise Refusal(why)
        try:
            sandbox = save_in_place(self._sandbox)
        except OSError as error:
            raise Refusal(str(error)) from None
        roots = [*self._toolkit.roots(), *self._roots, *self._threads.roots()]
        snapshot = self._keeper.take([], roots, [*kept_frames(stack), *self._threads.frames()], max_bytes)
        picture = None
        try:
            if (size := self._pixels.size) is not None:  # It is usually what the screen holds, and then costs nothing.
                picture = snapshot.buffers.copy(id(self._toolkit.screen()), self._pixels.claimed()), *size
        except TooLarge as error:
            raise Refusal(str(error)) from None
        snapshot.buffers.sizes[id(sandbox)] = sandbox.own_bytes
        self._keeper.count(snapshot)
        self._reported = self._key_of(stack)
        place = self._place_of(stack, self._reported)
        settings = self._tunables.snapshot(), self._toolkit.save(), self._environment()
        return _Kept(snapshot, place, self._reported, calls_of(stack[:0:-1]), sandbox, *settings, picture)

    def _environment(self) -> dict[str, str]:
        """Return a copy of `os.environ`, which is the last one if nothing has changed."""
        if self._last_environment != (now := dict(os.environ)):
            self._last_environment = now
        return self._last_environment

    def _arrive(self, kept: _Kept, request: RestoreSnapshot) -> float:
        """Finish a restore on the stack that `Reentry` has made, and wait there for the next frame."""
        return self.park_again(self._write_back(kept, request))

    def _refuse(self, why: str) -> SnapshotRestored:
        self._sandbox.leave()
        return {"kind": "snapshot_restored", "why_not": why, "picture": None}

    def _write_back(self, kept: _Kept, request: RestoreSnapshot) -> SnapshotRestored:
        """Restore the game into a stack that has the snapshot's shape. Its files have been rewound."""
        stack = _parked_stack()
        if self._shapes.shape_of(stack) != kept.key.shape:
            return self._refuse("the functions that the game was in could not be entered again")
        may_finalize = self._keeper.may_finalize
        try:
            self._keeper.restore(kept.snapshot, [*kept_frames(stack), *self._threads.frames()])
        except Refusal as refusal:
            return self._refuse(str(refusal))
        if may_finalize:  # Its `finally` may have written to the copies of the files.
            rewind_in_place(self._sandbox, kept.sandbox, request["reply_files"])
        self._tunables.restore(kept.tunables)
        self._toolkit.restore(kept.toolkit)
        if self._environment() != kept.environment:
            for name in os.environ.keys() - kept.environment.keys():
                del os.environ[name]
            os.environ.update(kept.environment)
        if kept.picture is not None:
            chunks, width, height = kept.picture
            self._pixels.claim(width, height)
            buffers.write(self._pixels.claimed(), chunks)
        return {"kind": "snapshot_restored", "why_not": "", "picture": self._pixels.publish()}

    def _key_of(self, stack: list[FrameType]) -> _Key:
        set_up = (
            self._toolkit.set_up(),
            self._toolkit.why_no_snapshots(),
            self._threads.shape(),
            why_asyncio_is_busy(),
            atexit._ncallbacks(),
            self._sandbox.fork_blocker,
            self._keeper.foreign_names,
            id(sys.stdin),
            id(sys.stdout),
            id(sys.stderr),
        )
        return _Key(self._shapes.shape_of(stack), set_up)

    def _place_of(self, stack: list[FrameType], key: _Key) -> Place:
        own = [frame for frame in reversed(stack) if self._tunables.is_own(frame.f_code.co_filename)]
        lines = [f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}" for frame in own]
        text = " > ".join(lines[-_MAX_NAMED_FUNCTIONS:])
        return {"stack": hash(key.shape.fixed), "set_up": hash(key.set_up), "text": text}


def _parked_stack() -> list[FrameType]:
    """Return the call that holds the game between two frames and all that led to it, or nothing if there is none."""
    stack = [sys._getframe()]
    while (frame := stack[-1].f_back) is not None and frame.f_code is not Entry.run.__code__:
        if frame.f_code is Lockstep._end_frame.__code__:
            stack = stack[-1:]
        stack.append(frame)
    is_parked = len(stack) > 1 and stack[1].f_code is Lockstep._end_frame.__code__
    return stack if is_parked else []


def _count_other_threads() -> int:
    return _thread._count()  # It leaves out the main thread, which is counted in its place if the loop is another.
