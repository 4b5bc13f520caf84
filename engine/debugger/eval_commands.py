"""The commands that evaluate Python in the game."""

from typing import Any

from ..core.commands.buffer import value_text
from ..core.commands.registry import Expression, StackLevel, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted
from ..core.jobs import Job
from ..probe.questions import EvalQuestion, StackRow
from .places import place_text


class EvalCommands:
    """`eval`, and the commands that choose the function whose variables it sees."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._chosen: tuple[object, int] | None = None  # the moment at which a level was chosen, and the level

    @command("eval", at_line=True, show=value_text)
    def evaluate(self, expression: Expression) -> Job[Any]:
        """Evaluate Python among the game's variables. A native game's instance is `game`."""
        return self._ask({"kind": "eval", "expression": expression, "level": self.chosen_level()})

    @command("evalIn", at_line=True, show=value_text)
    def evaluate_in(self, level: StackLevel, expression: Expression) -> Job[Any]:
        """Evaluate Python in the function at LEVEL of `where`: 0 is the outermost, and -1 the innermost."""
        yield from self._stack_row(level)
        return (yield from self._ask({"kind": "eval", "expression": expression, "level": level}))

    @command(
        "stackLevel", at_line=True, show=lambda row: "" if row is None else f"{place_text(row)} in {row['function']}"
    )
    def stack_level(self, level: int | None = None) -> Job[StackRow | None]:
        """Have `eval` work like `evalIn LEVEL` until the game moves. Alone: have it see the whole stack again."""
        row = None if level is None else (yield from self._stack_row(level))
        self._chosen = None if level is None else (self._moment(), level)
        return row

    def chosen_level(self) -> int | None:
        """Return the level that `stackLevel` has chosen, unless the game has moved since."""
        return self._chosen[1] if self._chosen is not None and self._chosen[0] == self._moment() else None

    def _moment(self) -> object:
        engine = self._engine
        return engine.run, engine.frame, engine.frames_seen, engine.state == "crashed", engine.stop

    def _stack_row(self, level: int) -> Job[StackRow]:
        stack = yield from self._engine.require_game().answer_to({"kind": "stack"})
        if not -len(stack) <= level < len(stack):
            raise CommandError(f"there is no level {level}: `where` lists {counted(len(stack), 'function')}")
        return stack[level]

    def _ask(self, question: EvalQuestion) -> Job[Any]:
        engine = self._engine
        if "(" in question["expression"] or ":=" in question["expression"]:
            engine.replay.evaluated.add(engine.frame)
        try:
            return (yield from engine.require_game().answer_to(question))
        finally:
            engine.notify_game_changed(is_ready=False)
