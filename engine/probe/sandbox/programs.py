"""Records what the programs that a game starts have to say. A replay is told the same, and starts none of them."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import weakref
from collections.abc import Callable
from typing import Any

from .bells import Bells
from .callers import is_for_workers, is_harmless_helper
from .files import GameFiles
from .patches import Patches
from .pipes import Pipes
from .replies import Conversation, Replies

_SINGLE_CALLS = ("system", "startfile", "posix_spawn", "posix_spawnp", "spawnv", "spawnve", "spawnvp", "spawnvpe")
_KILLED = -9
_LONGEST_NAME = 80


class _Program:
    def __init__(self, conversation: Conversation, is_replayed: bool) -> None:
        self.conversation = conversation
        self.is_replayed = is_replayed
        self.files: dict[str, Any] = {}  # how the game's files stood when it was started


class Programs:
    def __init__(self, replies: Replies, files: GameFiles, bells: Bells) -> None:
        self._replies = replies
        self._context = replies.context
        self._files = files
        self._started: weakref.WeakKeyDictionary[Any, _Program] = weakref.WeakKeyDictionary()  # by `Popen`
        self._spawned: dict[int, _Program] = {}  # those that the game has only the process ID of
        self._pipes = Pipes(self._context, bells)

    @property
    def are_running(self) -> bool:
        """Whether the game is still dealing with a program or a worker that it has started."""
        workers = getattr(sys.modules.get("multiprocessing.process"), "_children", ())
        abandoned = getattr(sys.modules.get("subprocess"), "_active", None) or ()
        return any(_is_alive(each.pid) for each in list(workers)) or any(
            _has_pipes(each) or (not program.is_replayed and each.returncode is None and _is_alive(each.pid))
            for each, program in list(self._started.items())
            if each not in abandoned
        )

    def watch(self, patches: Patches) -> None:
        for name in _SINGLE_CALLS:
            if hasattr(os, name):
                patches.function(os, name, self._single_call(getattr(os, name), "run", int("spawnv" in name)))
        for name in ("kill", "killpg"):
            if hasattr(os, name):
                patches.function(os, name, self._signalling(getattr(os, name)))
        patches.function(os, "waitpid", self._waiting(os.waitpid))
        self._pipes.watch(patches)
        patches.after_import("subprocess", lambda module: self._watch_popen(module.Popen, patches))
        patches.after_import(
            "webbrowser",
            lambda module: patches.attribute(module, "open", self._single_call(module.open, "open a browser at", 0)),
        )

    def go_live(self) -> list[str]:
        """A program that was only replayed is not there to go on with. Return those that the game has not seen end."""
        self._pipes.release()
        lost = []
        for process, program in list(self._started.items()):
            if program.is_replayed and process.returncode is None:
                process.returncode = _KILLED
                lost += [program.conversation.action] if _has_pipes(process) else []
            program.is_replayed = False
        return lost

    def _is_for_game(self) -> bool:
        context = self._context
        return context.is_watching and not is_for_workers(context) and not is_harmless_helper(context)

    def _single_call(self, real: Callable[..., Any], verb: str, index: int) -> Callable[..., Any]:
        """INDEX is the argument that says what is started."""

        def call(*arguments: Any, **named: Any) -> Any:
            # A library that opens a page as it is imported is no harmless helper.
            if not (self._context.is_watching if real.__name__ in ("open", "startfile") else self._is_for_game()):
                with self._context.unwatched():
                    return real(*arguments, **named)
            what = next(iter((*arguments[index:], *named.values())), "")
            words = arguments[index + 1] if "spawn" in real.__name__ and len(arguments) > index + 1 else ()
            action = f"{verb} {_command_text(what)[:_LONGEST_NAME]}"
            conversation = self._replies.begin(f"{real.__name__} {_command_text(what)} {_command_text(words)}", action)
            program = self._start(conversation)
            result = conversation.exchange("result", lambda: real(*arguments, **named))
            if real.__name__.startswith("posix_spawn") or (index and arguments[0] != os.P_WAIT):
                self._spawned[result] = program
            else:
                self._share_files(program)
            return result

        return functools.wraps(real)(call)

    def _waiting(self, real: Callable[[int, int], tuple[int, int]]) -> Callable[[int, int], tuple[int, int]]:
        def waitpid(pid: int, options: int, /) -> tuple[int, int]:
            program = self._spawned.get(pid) if self._spawned else None
            if program is None or not self._context.is_watching:
                return real(pid, options)
            is_lost = program.is_replayed and self._context.is_live
            result: tuple[int, int] = program.conversation.exchange(
                "waitpid", lambda: (pid, -_KILLED) if is_lost else real(pid, options)
            )
            if result[0]:
                del self._spawned[pid]
                self._share_files(program)
            return result

        return waitpid

    def _signalling(self, real: Callable[[int, int], None]) -> Callable[[int, int], None]:
        def kill(pid: int, number: int, /) -> None:
            """In a replay, a number that a reply gave is that of a process of the live run's."""
            is_ours = pid == os.getpid() or (real.__name__ == "kill" and _is_child(pid))
            if self._context.is_live or not self._context.is_watching or is_ours or not number:
                real(pid, number)

        return kill

    def _start(self, conversation: Conversation) -> _Program:
        program = _Program(conversation, is_replayed=not self._context.is_live)
        if not program.is_replayed:
            with self._context.unwatched():
                program.files = self._files.stamps_in_use()
        return program

    def _share_files(self, program: _Program) -> None:
        """A program has ended. It may have written to a file that the game made for it, such as a temporary one."""
        with self._context.unwatched():
            if not program.is_replayed:
                program.conversation.add("files", self._files.changed_since(program.files))
            elif (reply := program.conversation.peek("files")) is not None:
                program.conversation.skip("files")
                self._files.fill(reply.value)

    def _watch_popen(self, popen: Any, patches: Patches) -> None:
        real_execute, real_init = popen._execute_child, popen.__init__

        def _execute_child(process: Any, command: Any, *arguments: Any) -> None:
            if not self._is_for_game():
                with self._context.unwatched():
                    return real_execute(process, command, *arguments)  # type: ignore[no-any-return]
            text = _command_text(command)
            action = f"run {text[:_LONGEST_NAME]}"
            if any(each.f_globals.get("__name__") == "asyncio.base_subprocess" for each in self._context.callers()):
                self._context.only_live(f"{action} inside an event loop")
            program = self._started[process] = self._start(self._replies.begin(f"Popen {text}", action))

            def start() -> int:
                real_execute(process, command, *arguments)
                return int(process.pid)

            process.pid = program.conversation.exchange("start", start)
            program.is_replayed = not process._child_created
            if program.is_replayed:
                process._close_pipe_fds(*_pipe_ends(real_execute, arguments))
            return None

        def __init__(process: Any, *arguments: Any, **named: Any) -> None:
            real_init(process, *arguments, **named)
            if (program := self._started.get(process)) is not None:
                self._pipes.add(process, program.conversation, lambda: program.is_replayed)

        patches.attribute(popen, "_execute_child", _execute_child)
        patches.attribute(popen, "__init__", functools.wraps(real_init)(__init__))
        for name, replayed in (("poll", _poll), ("wait", _wait), ("communicate", _communicate)):
            patches.attribute(popen, name, self._popen_method(getattr(popen, name), replayed))
        patches.attribute(popen, "send_signal", self._popen_method(popen.send_signal, lambda *_, **__: None))

    def _popen_method(self, real: Callable[..., Any], replayed: Callable[..., Any]) -> Callable[..., Any]:
        def method(process: Any, *arguments: Any, **named: Any) -> Any:
            program = self._started.get(process)
            if program is None or not self._context.is_watching:
                return real(process, *arguments, **named)
            was_running = process.returncode is None
            if was_running and real.__name__ == "poll":
                program.conversation.count_poll()
            if program.is_replayed:
                result = replayed(process, program.conversation, *arguments, **named)
            if not program.is_replayed:  # A thread may have been waiting there when the game went live.
                result = self._call_live(program, real, process, arguments, named)
            if was_running and process.returncode is not None:
                if not program.is_replayed:
                    polls_in_vain = program.conversation.polls - (real.__name__ == "poll")
                    program.conversation.add("exit", (process.returncode, polls_in_vain))
                self._share_files(program)
            return result

        return functools.wraps(real)(method)

    def _call_live(self, program: _Program, real: Any, process: Any, arguments: Any, named: Any) -> Any:
        try:
            with self._context.unwatched():
                result = real(process, *arguments, **named)
        except sys.modules["subprocess"].TimeoutExpired as error:
            program.conversation.add(real.__name__, (True, error.output, error.stderr))
            raise
        if real.__name__ in ("wait", "communicate"):
            program.conversation.add(real.__name__, (False, *(result if isinstance(result, tuple) else (None, None))))
        return result


def _poll(process: Any, conversation: Conversation) -> int | None:
    if process.returncode is None and (reply := conversation.peek("exit")) is not None:
        _, polls_in_vain = reply.value
        is_too_soon = conversation.is_of_this_frame(reply) and conversation.polls <= polls_in_vain
        if not is_too_soon and (conversation.is_due("exit") or conversation.is_spinning):
            _end(process, conversation)
    return process.returncode  # type: ignore[no-any-return]


def _wait(process: Any, conversation: Conversation, timeout: float | None = None) -> int | None:
    if process.returncode is None or conversation.peek("wait") is not None:
        _finish("wait", process, conversation, timeout)
    return process.returncode  # type: ignore[no-any-return]


def _communicate(process: Any, conversation: Conversation, input: Any = None, timeout: float | None = None) -> Any:
    output = _finish("communicate", process, conversation, timeout)
    for stream in filter(None, (process.stdin, process.stdout, process.stderr)) if output else ():
        stream.close()
    return output


def _finish(operation: str, process: Any, conversation: Conversation, timeout: float | None) -> Any:
    if (reply := conversation.take(operation)) is None:
        return None
    has_timed_out, *output = reply.value
    if has_timed_out:
        raise sys.modules["subprocess"].TimeoutExpired(process.args, timeout, *output)
    _end(process, conversation)
    return tuple(output)


def _end(process: Any, conversation: Conversation) -> None:
    if (reply := conversation.peek("exit")) is not None:
        process.returncode = reply.value[0]


def _pipe_ends(real_execute: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The six descriptors among `_execute_child`'s arguments, which begin after `self` and `args`."""
    first = real_execute.__code__.co_varnames.index("p2cread") - 2
    return arguments[first : first + 6]


def _command_text(command: Any) -> str:
    words = command if isinstance(command, (list, tuple)) else [command]
    return " ".join(os.fsdecode(each) if isinstance(each, (str, bytes, os.PathLike)) else str(each) for each in words)


def _has_pipes(process: Any) -> bool:
    return any(each is not None and not each.closed for each in (process.stdin, process.stdout, process.stderr))


def _is_alive(pid: int | None) -> bool:
    """Whether a child of this process is still running. Its status is left for the game to collect."""
    if pid is None or not hasattr(os, "waitid"):
        return pid is not None
    with contextlib.suppress(OSError):
        return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    return False


def _is_child(pid: int) -> bool:
    workers = getattr(sys.modules.get("multiprocessing.process"), "_children", ())
    return any(each.pid == pid for each in list(workers)) or (hasattr(os, "waitid") and pid > 0 and _is_alive(pid))
