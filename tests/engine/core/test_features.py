import pytest
from support import native

from framescope.engine.core.commands.registry import command
from framescope.engine.session.engine_cvars import EngineCvars


class LateCommands:
    @command("late")
    def late(self) -> None:
        """Do nothing."""


def test_adding_commands_or_cvars_after_boot_is_an_error(start):
    engine = start(native()).engine
    with pytest.raises(RuntimeError, match="already registered the commands"):
        engine.features.add(commands=[LateCommands()])
    with pytest.raises(RuntimeError, match="already registered the cvars"):
        engine.features.add(cvars=[EngineCvars(engine)])
