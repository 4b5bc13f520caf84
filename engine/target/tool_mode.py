"""Tool mode: the commands that open the inspector beside a standalone game, and choose its panels."""

from ..core.commands.registry import Call, command
from ..core.engine import Engine
from ..core.errors import CommandError
from .protocol import LayoutId, PanelId, ToolRequest

ARRANGING_COMMANDS = ("showpanel", "layout")
TOOL_COMMANDS = ("debugger", "editor", "materialeditor", "guieditor", *ARRANGING_COMMANDS)


class ToolMode:
    """Holds the tool commands, and what they have asked the window to show."""

    def __init__(self, engine: Engine) -> None:
        self.requests: tuple[ToolRequest, ...] = ()
        self.can_open = engine.real_time
        self.is_wanted_here = False  # and not in an attached inspector
        self.is_open = False  # beside a standalone game

    @command("debugger", any_time=True)
    def debugger(self, call: Call) -> None:
        """Open the inspector on a standalone game. On the command line, each tool also turns r_fullscreen off."""
        self._open(call, panel="console", search="")

    @command("editor", any_time=True)
    def editor(self, call: Call) -> None:
        """Open the inspector at the game's decls."""
        self._open(call, panel="decls", search="")

    @command("materialEditor", any_time=True)
    def material_editor(self, call: Call) -> None:
        """Open the inspector at the game's materials."""
        self._open(call, panel="decls", search="material")

    @command("guiEditor", any_time=True)
    def gui_editor(self, call: Call) -> None:
        """Open the inspector at the game's menus and HUD."""
        self._open(call, panel="decls", search="gui")

    @command("showPanel", any_time=True)
    def show_panel(self, call: Call, name: PanelId) -> None:
        """Open a panel of the inspector, and bring it to the front. `fps` is Frame times."""
        self._open(call, panel=name)

    @command("layout", any_time=True)
    def layout(self, call: Call, name: LayoutId) -> None:
        """Arrange the inspector's panels for a job, as the Layout button does."""
        self._open(call, layout=name)

    def _open(
        self, call: Call, layout: LayoutId | None = None, panel: PanelId | None = None, search: str | None = None
    ) -> None:
        if not self.can_open and call.client is None:
            raise CommandError("a tool needs a window. For a dedicated game, use --listen and `framescope attach`")
        self.is_wanted_here = call.client is None
        serial = self.requests[-1].serial + 1 if self.requests else 1
        # A script may make several requests before the window looks, so all that still matter are kept.
        kept = [] if layout else [request for request in self.requests if request.panel != panel]
        self.requests = (*kept, ToolRequest(serial, layout, panel, search))
