"""Tool mode: the commands that open the inspector beside a standalone game, or bring one of its panels forward."""

from ..core.commands.registry import Call, command
from ..core.engine import Engine
from ..core.errors import CommandError
from .protocol import Tool

TOOL_COMMANDS = ("debugger", "editor", "materialeditor", "guieditor")


class ToolMode:
    """Holds the tool commands, and the panel that one last asked for."""

    def __init__(self, engine: Engine) -> None:
        self.asked_for = Tool(0, "", "")
        self.can_open = engine.real_time
        self.is_wanted_here = False  # and not in an attached inspector
        self.is_open = False  # beside a standalone game

    @command("debugger", any_time=True)
    def debugger(self, call: Call) -> None:
        """Open the inspector on a standalone game. On the command line, each tool also turns r_fullscreen off."""
        self._open(call, "console", "")

    @command("editor", any_time=True)
    def editor(self, call: Call) -> None:
        """Open the inspector at the game's decls."""
        self._open(call, "decls", "")

    @command("materialEditor", any_time=True)
    def material_editor(self, call: Call) -> None:
        """Open the inspector at the game's materials."""
        self._open(call, "decls", "material")

    @command("guiEditor", any_time=True)
    def gui_editor(self, call: Call) -> None:
        """Open the inspector at the game's menus and HUD."""
        self._open(call, "decls", "gui")

    def _open(self, call: Call, panel: str, search: str) -> None:
        if not self.can_open and call.client is None:
            raise CommandError("a tool needs a window. For a dedicated game, use --listen and `framescope attach`")
        self.is_wanted_here = call.client is None
        self.asked_for = Tool(self.asked_for.serial + 1, panel, search)
