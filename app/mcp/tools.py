"""The tools. An agent reads their docstrings and the descriptions of their arguments, so those are written to it."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from framescope.engine.core.commands.buffer import value_text
from framescope.engine.core.errors import CommandError, counted, near_matches
from framescope.engine.core.file_names import files_named
from framescope.engine.debugger.queries import SourceFilesQuery, SourceQuery
from framescope.engine.target.protocol import Status
from framescope.engine.target.queries import ScreenshotQuery

from ..arguments import LARGEST_SEED
from ..clients import connection
from ..clients.scripted import Script, check_keys, with_ready_signal
from .answers import place_text
from .definitions import Answer, tool

_MAX_STEP = 100_000
_FRAME = Annotated[int, Field(ge=0)]
_EXPRESSION_ADVICE = "objects lists the names that an expression can use. A native game's start with `game.`."


def _about(description: str, **limits: Any) -> Any:
    return Field(description=description, **limits)


class GameTools:
    """Holds the one game that the agent is working on."""

    def __init__(self) -> None:
        self.script: Script | None = None
        self.on_waiting: Callable[[Status], None] = lambda status: None
        self._is_shared = False  # whether a person can move the game too
        self._needs_game = False  # whether the last error was that there is none

    def close(self) -> None:
        """End a game that we opened, or leave one that we attached to."""
        script, self.script = self.script, None
        if script is not None:
            script.connection.close()

    def advice_instead(self) -> str:
        """Return what to try after an error, if a tool's own advice would not help."""
        return "Call open_game." if self._needs_game or (self.script and self.script.why_closed) else ""

    @tool("game", "To start a game, give its path, with python and cwd if it needs its own.")
    def open_game(
        self,
        *,
        game: Annotated[str, _about("A script, a folder with main.py, a .pyxapp, or module:function.")] = "",
        module: Annotated[str, _about("A module to run as `python -m` would, in place of game.")] = "",
        args: Annotated[Sequence[str], _about("The game's own command-line arguments.")] = (),
        cwd: Annotated[str, _about("The game's working folder. The default is the server's.")] = "",
        python: Annotated[str, _about("The game's interpreter. The default is a .venv beside it, else ours.")] = "",
        seed: Annotated[int, _about("For random numbers.", ge=0, le=LARGEST_SEED)] = 0,
        replay: Annotated[str, _about("A recording (.fsrec) to load as the history; seek to any of its frames.")] = "",
        stdin: Annotated[str, _about("The lines that the game reads with input().")] = "",
        window: Annotated[bool, _about("Also open Framescope's window, so that the user can watch.")] = False,
        attach: Annotated[bool, _about("Join a running `framescope play GAME --listen`, in place of game.")] = False,
        port: Annotated[int | None, _about("To attach to, if several games listen.", ge=1, le=65535)] = None,
    ) -> str:
        """Start a Python game, unmodified and paused at frame 0, or attach to a running one. Call this first.

        The game that was open before is closed. The same seed and input always give the same frames.
        """
        self._needs_game = False
        is_attaching = attach or port is not None
        if [bool(game), bool(module), is_attaching].count(True) != 1:
            raise CommandError("give exactly one of game, module and attach")
        if is_attaching:
            if any((args, cwd, python, seed, replay, stdin, window)):
                raise CommandError("a game that is running already takes only port")
            self._take(connection.attach(port), is_shared=True)
            return f"Attached to {self._description()}. step pauses it."
        options = {"-m": module, "--cwd": cwd, "--python": python, "--replay": replay}
        words = ["--paused" if window else "--headless", *([] if replay else [f"--seed={seed}"])]
        words += [f"{option}={value}" for option, value in options.items() if value]
        if game:
            words.append(os.path.join(os.curdir, game) if game[0] in "+-" else game)  # It must not pass for an option.
        opened = connection.launch(with_ready_signal([*words, "--", *args]), stdin=stdin)
        script = self._take(opened, is_shared=window)
        script.wait_until_ready()
        if script.status.failure is not None:
            raise CommandError("the game did not start. Once its code is fixed, call open_game again")
        return f"Opened {self._description()}."

    @tool(
        "game", "Keys have pygame's names, such as left, space, a and mouse1. After a crash, seek to an earlier frame."
    )
    def step(
        self,
        *,
        frames: Annotated[int, _about("How many frames to run. 60 are about a second.", ge=0, le=_MAX_STEP)] = 1,
        press: Annotated[Sequence[str], _about("Keys that are down in these frames only, such as space.")] = (),
        hold: Annotated[Sequence[str], _about("Keys that stay down until you release them.")] = (),
        release: Annotated[Sequence[str], _about("Held keys to let go of first.")] = (),
        pointer: Annotated[
            list[int] | None, _about("[x, y] to move the mouse to. Press mouse1 to click.", min_length=2, max_length=2)
        ] = None,
        text: Annotated[str, _about("Text to type, for a text field.")] = "",
        gamepad: Annotated[Sequence[str], _about("Such as `0 connect`, `0 button 1 down`, `0 axis 0 -0.5`.")] = (),
    ) -> str:
        """Give the game input, run some frames, and pause. It stops early if the game ends or crashes.

        At an earlier frame, stepping with no input replays the recorded input; new input replaces the later frames.
        """
        script = self._game()
        check_keys([*press, *hold, *release])
        if self._is_shared:
            script.send("pause")  # If it is running, it would take the input before these frames.
        began_at = script.status.frame
        for action in gamepad:
            script.send("pad", *action.split())
        script.set_keys(release, "up")
        if pointer is not None:
            script.send("mouse", *pointer)
        if text:
            script.send("text", text)
        script.set_keys(hold, "down")
        script.step_with_keys(frames, press)
        advice = " The game has ended; seek goes back." if script.status.state == "ended" else ""
        return f"Ran {counted(script.status.frame - began_at, 'frame')}.{advice}"

    @tool("none", "A game has no picture before it has drawn one: step first. A dedicated native game has none.")
    def look(
        self, *, size: Annotated[int, _about("The picture's longest side, at most.", ge=16, le=2000)] = 800
    ) -> Answer:
        """Get a picture of the game at the current frame. Pixels are counted from the top left."""
        script = self._game()
        picture = script.connection.ask(ScreenshotQuery(size))
        script.send("status")
        width, height = script.status.size
        scaled = "" if picture.size == (width, height) else ", shown at {}x{}".format(*picture.size)
        return Answer(f"The game is {width}x{height}{scaled}.", picture.png)

    @tool("game", "Only frames that have run can be gone to; step runs new ones.")
    def seek(self, *, frame: Annotated[_FRAME, _about("From 0 to the newest frame.")]) -> str:
        """Put the game back, or forward, to the end of a frame. All its variables are then as they were."""
        return self._game().send("seek", frame).text

    @tool("files", _EXPRESSION_ADVICE, is_paged=True)
    def evaluate(self, *, expression: Annotated[str, _about("Python, such as `len(enemies), player.rect`.")]) -> str:
        """Evaluate a Python expression among the game's variables at the current frame.

        After a crash it sees the locals too. Use it to read: a change that it makes is lost by a seek.
        """
        return value_text(self._game().send("eval", expression).result)

    @tool("none", "Call objects with no arguments for the places to start from, or give search.", is_paged=True)
    def objects(
        self,
        *,
        path: Annotated[str, _about("The object to list, such as `game.player`. Leave out for the top level.")] = "",
        search: Annotated[str, _about("Find values whose name, type or text has this in it, in place of path.")] = "",
    ) -> str:
        """List the game's variables, or an object's fields or items, each with its path and a short value.

        The paths work in any expression. It runs none of the game's code.
        """
        script = self._game()
        if search or path:
            rows = (script.send("find", search) if search else script.send("objects", path)).result
            return "\n".join(map(_object_text, rows)) or "Nothing."
        lines = []
        for root in script.send("objects").result:  # A module or a function's locals says nothing until it is opened.
            lines.append(f"{root['name']}:")
            lines += [f"  {_object_text(row)}" for row in script.send("objects", root["path"]).result]
        return "\n".join(lines) or "Nothing."

    @tool("none", "Call source with no arguments to list the game's files.", is_paged=True)
    def source(
        self,
        *,
        file: Annotated[str, _about("The end of a file's path, such as player.py. Leave out to list the files.")] = "",
        line: Annotated[int, _about("The line to start from.", ge=1)] = 1,
    ) -> str:
        """Show a source file as the game has it, with how often each line ran in the current frame.

        A line with 0x has code but did not run, which shows the branch that was not taken.
        """
        script = self._game()
        files = script.connection.ask(SourceFilesQuery())
        if not file:
            return "\n".join(files)
        found = files_named(file, files)
        if len(found) != 1:
            hint = near_matches(os.path.basename(file), map(os.path.basename, files))
            raise CommandError(
                f"it could be {' or '.join(found)}" if found else f"the game has not loaded {file}{hint}"
            )
        view = script.connection.ask(SourceQuery(found[0]))
        heading = found[0] + (" (it has been edited since; see reload)" if view.is_outdated else "")
        try:
            counts = {row["line"]: f"{row['count']}x" for row in script.send("lineCounts", found[0]).result}
        except CommandError as error:
            counts = {}
            heading += f"\nWhich lines ran: {error}"
        lines = (view.text or "").removesuffix("\n").split("\n")
        if line > len(lines):
            raise CommandError(f"{file} has only {counted(len(lines), 'line')}")
        rows = [f"{number:>4} {counts.get(number, ''):>4} | {text}" for number, text in enumerate(lines, 1)]
        return "\n".join([heading, *map(str.rstrip, rows[line - 1 :])])

    @tool("files", "Call tune with no value to list the names.", is_paged=True)
    def tune(
        self,
        *,
        name: Annotated[str, _about("A value's name, or a unique dotted end of it. To list: any part of names.")] = "",
        value: Annotated[bool | int | float | str | list[float] | None, _about("Leave out to list.")] = None,
        of: Annotated[str, _about("List the numbers that drive this object, such as `game.player`.")] = "",
        at: Annotated[str, _about("List every number in this FILE or FILE:LINE, those with no name too.")] = "",
        from_start: Annotated[bool, _about("Replay the same input from frame 0 with the value.")] = False,
        write_source: Annotated[bool, _about("Also write the value into the game's source file.")] = False,
    ) -> str:
        """List the game's constants and other numbers, or change one in the running game, from the current frame on.

        To try a value on the same input, seek back, tune, and step. No file is changed unless write_source is true.
        """
        script = self._game()
        if value is None and not (from_start or write_source):
            words = ["tunables", of] if of else ["literals", at] if at else ["listCvars", "-game", name]
            return "\n".join(map(_number_text, script.send(*words).result)) or "No value matches."
        old = script.send("get", name).result  # Unlike `set`, this refuses a name that the game does not have.
        new = old
        if value is not None:
            new = script.send("set", name, *(value if isinstance(value, list) else [value])).result
        if from_start:
            script.send("applyFromStart", name)
        written = script.send("writeSource", name).text if write_source else ""
        return f"{name} is {json.dumps(new)}, and was {json.dumps(old)}.\n{written}".rstrip()

    @tool("none", _EXPRESSION_ADVICE)
    def when(self, *, condition: Annotated[str, _about("Python, such as `player.y > floor.top`.")]) -> str:
        """Find the first frame of the whole history after which a condition is true. The game stays at its frame.

        Give it something that should never be true, to find where a bug began.
        """
        frame = self._game().send("when", condition).result
        return "Never, in the frames so far." if frame is None else f"First true at frame {frame}."

    @tool("none", _EXPRESSION_ADVICE, is_paged=True)
    def who_changed(
        self,
        *,
        expression: Annotated[str, _about("A path or an expression, such as `player.rect.x`.")] = "",
        row: Annotated[int | None, _about("A [number] in the last answer, to follow that value further back.")] = None,
    ) -> str:
        """Find the line that last changed a value, up to the current frame, however long ago.

        It gives the old and new value, the frame, and the values and conditions that the line depended on.
        """
        if bool(expression) == (row is not None):
            raise CommandError("give either expression or row")
        script = self._game()
        return (script.send("whoChanged", expression) if expression else script.send("askAbout", row)).text

    @tool("none", "source shows the files and their line numbers.", is_paged=True)
    def log_at(
        self,
        *,
        file: Annotated[str, _about("The end of a file's path, such as player.py.")],
        line: Annotated[int, _about("The expression is evaluated just before this line runs.", ge=1)],
        expression: Annotated[str, _about("Python, among that line's locals, such as `x, self.vy`.")],
        condition: Annotated[str, _about("Leave out the times when this is false.")] = "",
    ) -> str:
        """Add a print to the past: get an expression's value each time that a line ran, in the whole history.

        No file is changed, and the game stays at its frame.
        """
        script = self._game()
        earlier = {log["number"] for log in script.send("logs").result}
        rows = script.send("logAt", f"{file}:{line} {expression}" + (f" if {condition}" if condition else "")).result
        for log in script.send("logs").result:
            if log["number"] not in earlier:  # It would go on logging, and slow every later frame.
                script.send("unlog", log["number"])
        values = [f"frame {row['frame']}: {row.get('error') or value_text(row['value'])}" for row in rows]
        return "\n".join([f"{counted(len(rows), 'value')}.", *values])

    @tool("none", "It checks the frames that have run, so step first.", is_paged=True)
    def diagnose(self) -> str:
        """Replay the history with checks for common game mistakes, and list each with its line, frame and usual fix."""
        return self._game().send("diagnose").text

    @tool("none", "Give both first and last, from among the frames that have run, or neither.", is_paged=True)
    def hotspots(
        self,
        *,
        first: Annotated[_FRAME | None, _about("The first frame to measure.")] = None,
        last: Annotated[_FRAME | None, _about("The last one. The default is the frames up to the current one.")] = None,
        by_line: Annotated[bool, _about("List lines in place of functions.")] = False,
    ) -> str:
        """Profile frames that have run: list the functions that take the most time, in milliseconds per frame."""
        script = self._game()
        if (first is None) != (last is None):
            raise CommandError("only one end of the range is given")
        reply = script.send("hotspots", *([] if first is None else [first, last]))
        return (script.send("hotLines") if by_line else reply).text.replace(", which --json gives", "")

    @tool("game", "Fix the file, and call reload again. If the game did not start, call open_game.")
    def reload(
        self, *, restart: Annotated[bool, _about("Replay the same input from frame 0 to here on the new code.")] = False
    ) -> str:
        """Load the code, images and sounds that have been edited into the running game, keeping its state.

        To check a fix, reload with restart, or seek to before the bug, reload, and step through the recorded input.
        """
        script = self._game()
        if restart:
            script.send("reload", "restart")
            return "Restarted on the new files, and replayed the same input."
        done = script.send("reload").result
        if not done["files"]:
            return "No file has changed."
        advice = " Some of the edit needs restart=true." if done["needs_restart"] else ""
        return f"Reloaded {', '.join([*done['functions'], *done['constants']] or done['files'])}.{advice}"

    @tool("files", "Give a path that ends in .fsrec, in a folder that can be written to.")
    def save_recording(self, *, file: Annotated[str, _about("Where to write it, such as bug.fsrec.")]) -> str:
        """Save the history's input as a recording, which plays the same frames again.

        The user opens it with `framescope GAME --replay FILE`. In a pytest test, write
        `with framescope.app.testing.launch(GAME, "--replay", FILE) as game:`, and then `game.seek(FRAME)` and
        `assert game.value("EXPRESSION") == ...`.
        """
        script = self._game()
        if Path(file).suffix not in ("", ".fsrec"):  # So that a slip cannot replace one of the game's files.
            raise CommandError(f"{file} is not named like a recording")
        return f"Saved {script.send('saveRecording', file).result}."

    def _game(self) -> Script:
        """Return the open game. Raise `CommandError` if there is none."""
        self._needs_game = self.script is None
        if self.script is None:
            raise CommandError("no game is open")
        if self.script.why_closed:
            raise CommandError(self.script.why_closed)
        return self.script

    def _take(self, opened: connection.Connection, is_shared: bool) -> Script:
        """Make OPENED the game, in place of the one before."""
        self.close()
        opened.on_waiting = lambda: self.on_waiting(opened.target.status())
        self._is_shared = is_shared
        self.script = Script(opened)
        return self.script

    def _description(self) -> str:
        status = self._game().status
        size = " of {}x{} pixels".format(*status.size) if min(status.size) > 0 else ""
        return f"the {status.kind} game {status.title!r}{size}, with seed {status.seed}"


def _number_text(row: dict[str, Any]) -> str:
    default = "" if row["value"] == row["default"] else f" (default {json.dumps(row['default'])})"
    return f"{row['name']} = {json.dumps(row['value'])}{default}  {place_text(row['file'], row['line'])}".rstrip()


def _object_text(row: dict[str, Any]) -> str:
    return f"{row['path']} = {row['text'] or row['type'] or row['name']}"
