"""What the command line says about boot: the leading +sets, safe mode, tool mode and the main menu."""

import contextlib
from collections.abc import Callable, Sequence

from ..core.commands.buffer import Reply
from ..core.commands.parser import Statement
from ..core.commands.registry import Source
from ..core.cvars.overrides import Override
from ..core.cvars.variable import CvarFlag
from ..core.engine import Engine
from ..core.errors import CommandError
from ..target.tool_mode import ARRANGING_COMMANDS, TOOL_COMMANDS


class BootArguments:
    """Applies the leading +sets at the right points of boot."""

    def __init__(
        self, engine: Engine, sets: Sequence[tuple[Statement, Callable[[Reply], None]]], names: Sequence[str]
    ) -> None:
        lowered = {name.lower() for name in names}
        self.is_safe = not lowered.isdisjoint(("safe", "cvar_restart"))
        self.opens_a_tool = not lowered.isdisjoint(TOOL_COMMANDS)
        self.opens_the_menu = all(name.startswith("set") or name in ARRANGING_COMMANDS for name in lowered)
        self._engine = engine
        self._unanswered = sets
        self._values = [(words[1], " ".join(words[2:])) for words in (statement.words for statement, _ in sets)]

    def apply_early(self) -> None:
        """Set the cvars that the steps before the configs need, such as fs_game. Errors are reported by `answer`."""
        for name, text in self._values:
            with contextlib.suppress(CommandError):
                if (variable := self._engine.cvars.find(name)) is not None:
                    variable.try_text(text)

    def apply(self) -> None:
        """Apply the sets after the configs have run, so that the command line wins."""
        if self._unanswered:
            self.answer()
        else:
            self.apply_again()

    def answer(self) -> None:
        """Run the sets as commands, so that each gets its reply."""
        # Each has a queue of its own, since it is answered only once the game has had the chance to declare it.
        sets = self._unanswered
        self._unanswered = ()
        for statement, on_reply in sets:
            self._engine.buffer.submit([statement], Source.COMMAND_LINE, on_reply, own_queue=True)
        if sets:
            self._engine.buffer.run()

    def apply_again(self) -> None:
        """Apply the sets with no replies, after the configs have run again."""
        cvars = self._engine.cvars
        for name, text in self._values:
            with contextlib.suppress(CommandError):
                if (variable := cvars.find(name)) is None:
                    cvars.overrides.hold(name, Override(text, answered=True))
                elif CvarFlag.INIT not in variable.flags or self._engine.game is None:
                    cvars.edit(variable, text, at_boot=True)
