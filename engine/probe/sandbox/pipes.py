"""Records what the game reads from the pipes to a program, and returns it again in a replay."""

from __future__ import annotations

import functools
import io
import os
import weakref
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .channel import Channel
from .context import Context
from .readiness import ReadySignal, ReadySignals
from .system import sockets


class _Pipe:
    """A program's standard output or standard error."""

    def __init__(self, raw: io.FileIO, channel: Channel, name: str) -> None:
        self.file: Callable[[], Any] = weakref.ref(raw)  # A reference cycle would delay its closing.
        self.channel = channel
        self.name = name
        self.ready_signal: ReadySignal | None = None  # in a replay

    @property
    def is_open(self) -> bool:
        return (file := self.file()) is not None and not file.closed

    def read(self, call: Callable[[], bytes | None], size: int | None) -> bytes | None:
        """Make and record the CALL that reads. In a replay, return at most SIZE of the recorded bytes."""
        data: bytes | None = self.channel.exchange(self.name, call)
        data = data and self.channel.limit_read(self.name, data, size)
        if self.ready_signal is not None:
            self.ready_signal.update()
        return data


class Pipes:
    """Hooks the pipes of the programs that the game starts with `Popen`."""

    def __init__(self, context: Context, ready_signals: ReadySignals) -> None:
        self._context = context
        self._ready_signals = ready_signals
        self._outputs: dict[int, _Pipe] = {}  # by descriptor

    def watch(self, patches: Patches) -> None:
        """Hook `os.read`, with which a game may read a pipe by its descriptor."""
        real_read = os.read

        def read(descriptor: int, size: int, /) -> bytes | None:
            pipe = self._outputs.get(descriptor) if self._outputs and type(descriptor) is int else None
            if pipe is None or not pipe.is_open or not self._context.is_watching:
                return real_read(descriptor, size)
            return pipe.read(lambda: real_read(descriptor, size), size)

        patches.function(os, "read", read)
        patches.on_undo(self.release)

    def add(self, process: Any, channel: Channel, is_replayed: Callable[[], bool]) -> None:
        """Hook the pipes of the `Popen` PROCESS.

        Python's buffered files look up their raw file's methods by name, so it is enough to replace those.
        """
        self._forget_closed()
        if process.stdin is not None:
            self._add_input(_raw_file(process.stdin), channel, is_replayed)
        for name in ("stdout", "stderr"):
            if (stream := getattr(process, name)) is not None:
                self._add_output(_Pipe(_raw_file(stream), channel, name), is_replayed())

    def release(self) -> None:
        """Close the replayed pipes, so that the game reads end-of-file from them."""
        for pipe in list(self._outputs.values()):
            if pipe.ready_signal is not None:
                pipe.ready_signal.close()
                pipe.ready_signal = None

    def _add_input(self, raw: io.FileIO, channel: Channel, is_replayed: Callable[[], bool]) -> None:
        file: Callable[[], Any] = weakref.ref(raw)

        def write(data: Any, /) -> Any:
            if not self._context.is_watching:
                return memoryview(data).nbytes if is_replayed() else io.FileIO.write(file(), data)
            return channel.send([data], None if is_replayed() else lambda: io.FileIO.write(file(), data))

        vars(raw).update(write=write)

    def _add_output(self, pipe: _Pipe, is_replayed: bool) -> None:
        raw = pipe.file()
        self._outputs[raw.fileno()] = pipe
        if is_replayed and sockets.DIVERTS_DESCRIPTORS:  # Elsewhere `select` takes no pipes.
            pipe.ready_signal = self._ready_signals.add(pipe.channel, pipe.name)
            os.dup2(pipe.ready_signal.reader.fileno(), raw.fileno(), inheritable=False)

        def read(size: int | None = -1, /) -> Any:
            call = functools.partial(io.FileIO.read, pipe.file(), size)
            return pipe.read(call, size) if self._context.is_watching else call()

        def readinto(buffer: Any, /) -> int | None:
            view = memoryview(buffer).cast("B")
            if (data := read(len(view))) is None:
                return None
            view[: len(data)] = data
            return len(data)

        vars(raw).update(read=read, readall=read, readinto=readinto)

    def _forget_closed(self) -> None:
        for descriptor, pipe in list(self._outputs.items()):
            if not pipe.is_open:
                self._outputs.pop(descriptor, None)
                if pipe.ready_signal is not None:
                    pipe.ready_signal.close()


def _raw_file(stream: Any) -> Any:
    stream = getattr(stream, "buffer", stream)
    return getattr(stream, "raw", stream)
