"""Records what comes through the pipes to a program that the game has started, and gives it back in a replay."""

from __future__ import annotations

import functools
import io
import os
import weakref
from collections.abc import Callable
from typing import Any

from .bells import Bell, Bells
from .context import Context
from .patches import Patches
from .replies import Conversation


class _Pipe:
    def __init__(self, raw: io.FileIO, conversation: Conversation, name: str) -> None:
        self.file: Callable[[], Any] = weakref.ref(raw)  # A cycle would put off its closing.
        self.conversation = conversation
        self.name = name
        self.bell: Bell | None = None  # in a replay

    @property
    def is_open(self) -> bool:
        return (file := self.file()) is not None and not file.closed

    def read(self, call: Callable[[], bytes | None], size: int | None) -> bytes | None:
        data: bytes | None = self.conversation.exchange(self.name, call)
        if self.bell is not None:
            data = data and self.conversation.cut(self.name, data, size)
            self.bell.update()
        return data


class Pipes:
    def __init__(self, context: Context, bells: Bells) -> None:
        self._context = context
        self._bells = bells
        self._outputs: dict[int, _Pipe] = {}  # by descriptor

    def watch(self, patches: Patches) -> None:
        real_read = os.read

        def read(descriptor: int, size: int, /) -> bytes | None:
            pipe = self._outputs.get(descriptor) if self._outputs and type(descriptor) is int else None
            if pipe is None or not pipe.is_open or not self._context.is_watching:
                return real_read(descriptor, size)
            return pipe.read(lambda: real_read(descriptor, size), size)

        patches.function(os, "read", read)
        patches.on_undo(self.release)

    def add(self, process: Any, conversation: Conversation, is_replayed: Callable[[], bool]) -> None:
        """Take over the pipes of a `Popen`. Python's buffers call their raw file's methods by name."""
        self._forget_closed()
        if process.stdin is not None:
            self._add_input(_raw_file(process.stdin), conversation, is_replayed)
        for name in ("stdout", "stderr"):
            if (stream := getattr(process, name)) is not None:
                self._add_output(_Pipe(_raw_file(stream), conversation, name), is_replayed())

    def release(self) -> None:
        """The programs that were only replayed are seen to close their pipes."""
        for pipe in list(self._outputs.values()):
            if pipe.bell is not None:
                pipe.bell.close()
                pipe.bell = None

    def _add_input(self, raw: io.FileIO, conversation: Conversation, is_replayed: Callable[[], bool]) -> None:
        file: Callable[[], Any] = weakref.ref(raw)

        def write(data: Any, /) -> Any:
            if not self._context.is_watching:
                return memoryview(data).nbytes if is_replayed() else io.FileIO.write(file(), data)
            return conversation.send([data], None if is_replayed() else lambda: io.FileIO.write(file(), data))

        vars(raw).update(write=write)

    def _add_output(self, pipe: _Pipe, is_replayed: bool) -> None:
        raw = pipe.file()
        self._outputs[raw.fileno()] = pipe
        if is_replayed and os.name == "posix":
            pipe.bell = self._bells.add(pipe.conversation, pipe.name)
            os.dup2(pipe.bell.heard.fileno(), raw.fileno(), inheritable=False)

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
                if pipe.bell is not None:
                    pipe.bell.close()


def _raw_file(stream: Any) -> Any:
    stream = getattr(stream, "buffer", stream)
    return getattr(stream, "raw", stream)
