"""Records the results of the programs that the game starts. A replay gets the same results, and starts nothing."""

from __future__ import annotations

import functools
import os
import sys
import weakref
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .callers import is_library_query, is_multiprocessing_call
from .channel import Channel
from .file_states import Stamp
from .files import GameFiles
from .pipes import Pipes
from .readiness import ReadySignals
from .replies import Replies
from .system import processes

_SINGLE_CALLS = ("system", "startfile", "posix_spawn", "posix_spawnp", "spawnv", "spawnve", "spawnvp", "spawnvpe")
_MAX_COMMAND_LENGTH = 80


class _Program:
    """The sandbox's state for one started program."""

    def __init__(self, channel: Channel, is_replayed: bool) -> None:
        self.channel = channel
        self.is_replayed = is_replayed
        self.file_stamps: dict[str, Stamp | None] = {}  # of the files in use when it was started


class Programs:
    """Hooks `subprocess`, `webbrowser` and the process functions of `os`."""

    def __init__(self, replies: Replies, files: GameFiles, ready_signals: ReadySignals) -> None:
        self._replies = replies
        self._context = replies.context
        self._files = files
        self._started: weakref.WeakKeyDictionary[Any, _Program] = weakref.WeakKeyDictionary()  # by `Popen`
        self._spawned: dict[int, _Program] = {}  # those that the game has only the process ID of
        self._pipes = Pipes(self._context, ready_signals)

    @property
    def are_running(self) -> bool:
        """Whether the game has a running program or worker, or an open pipe to one."""
        if any(worker.pid and processes.is_alive(worker.pid) for worker in _workers()):
            return True
        abandoned = getattr(sys.modules.get("subprocess"), "_active", None) or ()
        for process, program in list(self._started.items()):
            if process in abandoned:
                continue
            if _has_pipes(process):
                return True
            has_not_ended = not program.is_replayed and process.pid and process.returncode is None
            if has_not_ended and processes.is_alive(process.pid):
                return True
        return False

    def watch(self, patches: Patches) -> None:
        """Install the hooks."""
        for name in _SINGLE_CALLS:
            if hasattr(os, name):
                command_index = 1 if "spawnv" in name else 0  # `spawnv` takes a mode first.
                patches.function(os, name, self._single_call_hook(getattr(os, name), "run", command_index))
        for name in ("kill", "killpg"):
            if hasattr(os, name):
                patches.function(os, name, self._kill_hook(getattr(os, name)))
        patches.function(os, "waitpid", self._waitpid_hook(os.waitpid))
        self._pipes.watch(patches)
        patches.after_import("subprocess", lambda module: self._watch_popen(module.Popen, patches))
        patches.after_import(
            "webbrowser",
            lambda module: patches.attribute(
                module, "open", self._single_call_hook(module.open, "open a browser at", 0)
            ),
        )

    def go_live(self) -> list[str]:
        """Mark the replayed programs as killed, since no process exists for them.

        Return the action of each one to which the game still has a pipe.
        """
        self._pipes.release()
        lost = []
        for process, program in list(self._started.items()):
            if program.is_replayed and process.returncode is None:
                process.returncode = processes.KILLED
                if _has_pipes(process):
                    lost.append(program.channel.action)
            program.is_replayed = False
        return lost

    def _is_for_game(self) -> bool:
        context = self._context
        return context.is_watching and not is_multiprocessing_call(context) and not is_library_query(context)

    def _single_call_hook(self, real: Callable[..., Any], verb: str, index: int) -> Callable[..., Any]:
        """Return a hook for a function that starts a program in one call. Its argument INDEX is the command."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            # Opening a page is an effect, even if a library does it while it is imported.
            opens_page = real.__name__ in ("open", "startfile")
            is_recorded = self._context.is_watching if opens_page else self._is_for_game()
            if not is_recorded:
                with self._context.unwatched():
                    return real(*arguments, **keywords)
            command = next(iter((*arguments[index:], *keywords.values())), "")
            words = arguments[index + 1] if "spawn" in real.__name__ and len(arguments) > index + 1 else ()
            action = f"{verb} {_command_text(command)[:_MAX_COMMAND_LENGTH]}"
            channel = self._replies.begin(f"{real.__name__} {_command_text(command)} {_command_text(words)}", action)
            program = self._start(channel)
            result = channel.exchange("result", lambda: real(*arguments, **keywords))
            if real.__name__.startswith("posix_spawn") or (index and arguments[0] != os.P_WAIT):
                self._spawned[result] = program
            else:
                self._sync_files(program)
            return result

        return functools.wraps(real)(call)

    def _waitpid_hook(self, real: Callable[[int, int], tuple[int, int]]) -> Callable[[int, int], tuple[int, int]]:
        def waitpid(pid: int, options: int, /) -> tuple[int, int]:
            program = self._spawned.get(pid) if self._spawned else None
            if program is None or not self._context.is_watching:
                return real(pid, options)
            is_lost = program.is_replayed and self._context.is_live
            result: tuple[int, int] = program.channel.exchange(
                "waitpid", lambda: (pid, processes.KILLED_STATUS) if is_lost else real(pid, options)
            )
            if result[0]:
                del self._spawned[pid]
                self._sync_files(program)
            return result

        return waitpid

    def _kill_hook(self, real: Callable[[int, int], None]) -> Callable[[int, int], None]:
        def kill(pid: int, number: int, /) -> None:
            """In a replay, signal only our own processes. Any other PID is a recorded one from the live run."""
            is_ours = pid == os.getpid() or (real.__name__ == "kill" and _is_child(pid))
            if (
                self._context.is_live
                or not self._context.is_watching
                or is_ours
                or processes.is_harmless_signal(number)
            ):
                real(pid, number)

        return kill

    def _start(self, channel: Channel) -> _Program:
        program = _Program(channel, is_replayed=not self._context.is_live)
        if not program.is_replayed:
            with self._context.unwatched():
                program.file_stamps = self._files.stamps_in_use()
        return program

    def _sync_files(self, program: _Program) -> None:
        """Record or replay what a program that has ended wrote to the game's files, such as a temporary one."""
        with self._context.unwatched():
            if not program.is_replayed:
                program.channel.add("files", self._files.changed_since(program.file_stamps))
            elif (reply := program.channel.peek("files")) is not None:
                program.channel.skip("files")
                self._files.write_contents(reply.value)

    def _watch_popen(self, popen: Any, patches: Patches) -> None:
        real_execute = popen._execute_child
        real_init = popen.__init__

        def _execute_child(process: Any, command: Any, *arguments: Any) -> None:
            if not self._is_for_game():
                with self._context.unwatched():
                    return real_execute(process, command, *arguments)  # type: ignore[no-any-return]
            text = _command_text(command)
            action = f"run {text[:_MAX_COMMAND_LENGTH]}"
            if any(frame.f_globals.get("__name__") == "asyncio.base_subprocess" for frame in self._context.callers()):
                self._context.require_live(f"{action} inside an event loop")
            program = self._started[process] = self._start(self._replies.begin(f"Popen {text}", action))

            def start() -> int:
                real_execute(process, command, *arguments)
                return int(process.pid)

            process.pid = program.channel.exchange("start", start)
            program.is_replayed = not process._child_created
            if program.is_replayed:
                process._close_pipe_fds(*_pipe_ends(real_execute, arguments))
            return None

        def __init__(process: Any, *arguments: Any, **keywords: Any) -> None:
            real_init(process, *arguments, **keywords)
            if (program := self._started.get(process)) is not None:
                self._pipes.add(process, program.channel, lambda: program.is_replayed)

        patches.attribute(popen, "_execute_child", _execute_child)
        patches.attribute(popen, "__init__", functools.wraps(real_init)(__init__))
        for name, replayed in (("poll", _poll), ("wait", _wait), ("communicate", _communicate)):
            patches.attribute(popen, name, self._popen_hook(getattr(popen, name), replayed))
        for name in ("send_signal", "terminate", "kill"):
            patches.attribute(popen, name, self._popen_hook(getattr(popen, name), lambda *_, **__: None))

    def _popen_hook(self, real: Callable[..., Any], replayed: Callable[..., Any]) -> Callable[..., Any]:
        """Return a hook for the `Popen` method REAL. A replay calls REPLAYED instead."""

        def method(process: Any, *arguments: Any, **keywords: Any) -> Any:
            program = self._started.get(process)
            if program is None or not self._context.is_watching:
                return real(process, *arguments, **keywords)
            was_running = process.returncode is None
            if was_running and real.__name__ == "poll":
                program.channel.count_poll()
            if program.is_replayed:
                result = replayed(process, program.channel, *arguments, **keywords)
            if not program.is_replayed:  # A thread may have been waiting there when the game went live.
                result = self._call_live(program, real, process, arguments, keywords)
            if was_running and process.returncode is not None:
                if not program.is_replayed:
                    failed_polls = program.channel.polls
                    if real.__name__ == "poll":
                        failed_polls -= 1  # This one succeeded.
                    program.channel.add("exit", (process.returncode, failed_polls))
                self._sync_files(program)
            return result

        return functools.wraps(real)(method)

    def _call_live(self, program: _Program, real: Any, process: Any, arguments: Any, keywords: Any) -> Any:
        """Make the real call. For `wait` and `communicate`, record whether it timed out, and its output."""
        try:
            with self._context.unwatched():
                result = real(process, *arguments, **keywords)
        except sys.modules["subprocess"].TimeoutExpired as error:
            program.channel.add(real.__name__, (True, error.output, error.stderr))
            raise
        if real.__name__ in ("wait", "communicate"):
            output = result if isinstance(result, tuple) else (None, None)
            program.channel.add(real.__name__, (False, *output))
        return result


def _poll(process: Any, channel: Channel) -> int | None:
    """Replay `Popen.poll`. Within the frame of the exit, it returns None as often as it did live."""
    if process.returncode is None and (reply := channel.peek("exit")) is not None:
        _, failed_polls = reply.value
        is_too_soon = channel.is_of_this_frame(reply) and channel.polls <= failed_polls
        if not is_too_soon and (channel.is_due("exit") or channel.is_spinning):
            _set_exit_code(process, channel)
    return process.returncode  # type: ignore[no-any-return]


def _wait(process: Any, channel: Channel, timeout: float | None = None) -> int | None:
    if process.returncode is None or channel.peek("wait") is not None:
        _finish("wait", process, channel, timeout)
    return process.returncode  # type: ignore[no-any-return]


def _communicate(process: Any, channel: Channel, input: Any = None, timeout: float | None = None) -> Any:
    output = _finish("communicate", process, channel, timeout)
    if output:
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            stream.close()
    return output


def _finish(operation: str, process: Any, channel: Channel, timeout: float | None) -> Any:
    """Replay `wait` or `communicate`, and return the output. Return None if the game goes live meanwhile."""
    if (reply := channel.take(operation)) is None:
        return None
    has_timed_out, *output = reply.value
    if has_timed_out:
        raise sys.modules["subprocess"].TimeoutExpired(process.args, timeout, *output)
    _set_exit_code(process, channel)
    return tuple(output)


def _set_exit_code(process: Any, channel: Channel) -> None:
    if (reply := channel.peek("exit")) is not None:
        process.returncode = reply.value[0]


def _pipe_ends(real_execute: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the six descriptors among `_execute_child`'s ARGUMENTS, which begin after `self` and `args`."""
    first = real_execute.__code__.co_varnames.index("p2cread") - 2
    return arguments[first : first + 6]


def _command_text(command: Any) -> str:
    words = command if isinstance(command, (list, tuple)) else [command]
    return " ".join(os.fsdecode(word) if isinstance(word, (str, bytes, os.PathLike)) else str(word) for word in words)


def _has_pipes(process: Any) -> bool:
    return any(pipe is not None and not pipe.closed for pipe in (process.stdin, process.stdout, process.stderr))


def _is_child(pid: int) -> bool:
    return any(worker.pid == pid for worker in _workers()) or processes.is_running_child(pid)


def _workers() -> list[Any]:
    return list(getattr(sys.modules.get("multiprocessing.process"), "_children", ()))
