"""The commands that show and restart the renderer."""

from typing import Any, Literal

from ..core.commands.registry import command, facts_text
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from .graphics import Graphics
from .screen import CUSTOM_SIZE, MODES, OWN_SIZE


def _mode_listing(rows: list[dict[str, int]]) -> str:
    notes = {OWN_SIZE: "  the game's own size", CUSTOM_SIZE: "  r_customWidth and r_customHeight"}
    return "\n".join("{mode:>2}: {width}x{height}".format(**row) + notes.get(row["mode"], "") for row in rows)


class RenderCommands:
    """Provides the renderer's commands."""

    def __init__(self, engine: Engine, graphics: Graphics, standalone: bool) -> None:
        self._engine = engine
        self._graphics = graphics
        self._standalone = standalone

    @command("glConfig", show=facts_text)
    def gl_config(self) -> dict[str, str]:
        """Show what the OpenGL driver offers."""
        self._engine.boot.demand("gl")
        return dict(self._engine.boot.steps["gl"].facts)

    @command("gfxInfo", show=facts_text)
    def info(self) -> dict[str, Any]:
        """Show the driver, and the mode, samples and gamma that are in force."""
        driver = self.gl_config()
        graphics = self._graphics
        step = self._engine.boot.steps["gl"]
        width, height = graphics.mode.size or self._own_size()
        return {
            **{name: driver[name] for name in ("vendor", "renderer", "version")},
            "width": width,
            "height": height,
            "fullscreen": graphics.mode.fullscreen,
            "vsync": graphics.mode.vsync,
            "samples": int(driver["samples"]),
            "gamma": graphics.cvars.gamma.value,
            "brightness": graphics.cvars.brightness.value,
            "textures": graphics.renderer().texture_count,
            "safeMode": step.state == "degraded",
        }

    @command("listModes", show=_mode_listing)
    def list_modes(self) -> list[dict[str, int]]:
        """List the values of r_mode."""
        sizes = {mode: self._graphics.cvars.size_of(mode) or self._own_size() for mode in range(OWN_SIZE, len(MODES))}
        return [{"mode": mode, "width": width, "height": height} for mode, (width, height) in sizes.items()]

    @command("vid_restart")
    def restart(self, *options: Literal["partial", "windowed"]) -> None:
        """Start GL again with the r_ cvars. partial changes only the window, and windowed keeps it one this once."""
        engine = self._engine
        graphics = self._graphics
        if graphics.is_off or engine.boot.steps["gl"].state in ("failed", "pending"):
            engine.log.info("vid_restart does nothing without GL.")
            return
        try:
            if "partial" in options:
                graphics.renderer()
                graphics.check_fits(graphics.cvars.requested())
        except FatalError:
            options = tuple(option for option in options if option != "partial")  # A whole restart can fall back.
        if "partial" not in options:
            step = engine.boot.start_again("gl")
            if step.state == "failed":
                engine.fail(step.detail)
                raise CommandError("GL did not start again")
        graphics.apply_mode(windowed="windowed" in options)
        if not self._standalone and engine.real_time and (graphics.mode.size or graphics.mode.fullscreen):
            engine.log.info(
                "r_mode and r_fullscreen shape the window of `framescope play`; the viewport keeps its size."
            )

    def _own_size(self) -> tuple[int, int]:
        return self._engine.game.size if self._engine.game else (0, 0)
