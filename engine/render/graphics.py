"""Starts GL with the requested settings, falls back to safe mode, and gives a clear error if that fails too."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from ..core.boot import Step
from ..core.cvars.variable import CvarFlag
from ..core.engine import Engine
from ..core.errors import FatalError
from .screen import SAFE_MODE, Mode, ScreenCvars

if TYPE_CHECKING:
    from .renderer import Renderer

_REMEDIES = {
    "linux": "Install or update the graphics driver (on Debian or Ubuntu: "
    "`sudo apt-get install libgl1 libegl1 libgl1-mesa-dri libglx-mesa0`)",
    "win32": "Install the graphics driver from the card's maker, since Windows' basic one has only OpenGL 1.1",
    "darwin": "Use a desktop session, and not a remote login",
}
_REMEDY = _REMEDIES.get(sys.platform, "Install or update the graphics driver")
_INSTALL_ADVICE = f"Framescope needs OpenGL 3.3. {_REMEDY}, and run `framescope doctor` for details."


class GLContext(Protocol):
    """A GL context. Creating one makes it current, or raises `FatalError`."""

    api: str

    def make_current(self) -> None: ...

    def destroy(self) -> None: ...


class Graphics:
    """Owns the GL context and the renderer.

    GL modules are imported inside its methods, so that a missing library is a failed boot step.
    """

    def __init__(self, engine: Engine, new_context: Callable[[], GLContext]) -> None:
        self.cvars = ScreenCvars()
        self.mode = Mode(None, False, False)  # as it was last applied
        self.samples_in_use = 0
        self.restarts = 0
        self.forbidden_because = ""  # the host's reason that GL must not start, if it has one
        self.desktop_size: Callable[[], tuple[int, int] | None] = lambda: None  # A standalone window must fit it.
        self.before_stopping: Callable[[], None] = lambda: None  # For whoever else owns GL objects.
        self.keeps_context = False  # A game's own GL objects live in it.
        self._engine = engine
        self._new_context = new_context
        self._context: GLContext | None = None
        self._renderer: Renderer
        self._skipped = self.cvars.add(
            "com_skipRenderer", False, "Start no GL, and show no picture.", flags=CvarFlag.INIT
        )

    @property
    def why_off(self) -> str:
        """The reason that GL must not start, or ""."""
        return self.forbidden_because or ("com_skipRenderer is on" if self._skipped.value else "")

    @property
    def is_off(self) -> bool:
        return bool(self.why_off)

    @property
    def gpu_ms(self) -> float | None:
        """The time that the last picture took, by the driver's own timer."""
        return self._renderer.gpu_ms if self._context is not None else None

    def renderer(self) -> "Renderer":
        """Start GL if it has not started, and make its context current."""
        self._engine.boot.demand("gl")
        self.make_current()
        return self._renderer

    def make_current(self) -> None:
        if self._context is not None:
            self._context.make_current()

    def start(self, step: Step) -> None:
        """Run the boot step "gl"."""
        cvars = self.cvars
        if self.is_off:
            step.skip(f"there is no GL, because {self.why_off}")
            return
        try:
            self._attempt(step, cvars.requested(), cvars.samples.value)
        except FatalError as refusal:
            try:
                self._attempt(step, None, 0)
            except FatalError as error:
                raise FatalError(f"{error}. {_INSTALL_ADVICE}") from None
            step.degrade(f"safe mode (r_mode {SAFE_MODE}, in a window, with no multisampling): {refusal}")
            for variable, value in ((cvars.mode, SAFE_MODE), (cvars.fullscreen, False), (cvars.samples, 0)):
                self._engine.cvars.set_by_engine(variable, value)
        step.cleanup.callback(self._stop)
        self.apply_mode()

    def apply_mode(self, windowed: bool = False) -> None:
        """Put the mode that the cvars ask for in force. WINDOWED overrides r_fullscreen."""
        self.mode = self.cvars.requested()
        if windowed:
            self.mode = replace(self.mode, fullscreen=False)
        self.restarts += 1

    def check_fits(self, mode: Mode) -> None:
        """Raise `FatalError` if MODE is too large for the driver or the desktop."""
        from .gl import gl, integers

        limits = [
            ("the driver allows", tuple(integers(gl.GL_MAX_VIEWPORT_DIMS, 2))),
            ("the desktop is", self.desktop_size()),
        ]
        for who, max_size in limits:
            if mode.size and max_size and (mode.size[0] > max_size[0] or mode.size[1] > max_size[1]):
                raise FatalError("a {}x{} window is too large: {} {}x{}".format(*mode.size, who, *max_size))

    def _attempt(self, step: Step, mode: Mode | None, samples: int) -> None:
        self._context = self._context or self._new_context()
        try:
            from .renderer import Renderer
            from .state import default_state

            self._context.make_current()
            step.facts = self._describe_driver(self._context)
            with default_state():
                step.facts |= _probe_framebuffer(samples)
                if mode is not None:
                    self.check_fits(mode)
                self._renderer = Renderer()
        except Exception as error:
            self._release_context()
            raise FatalError(str(error)) from None
        self.samples_in_use = samples
        step.facts["extensions"] = step.facts.pop("extensions")
        step.detail = f"{step.facts['renderer']}, OpenGL {step.facts['version']}"

    def _stop(self) -> None:
        self.make_current()
        self.before_stopping()
        self._renderer.delete()
        self._release_context()

    def _release_context(self) -> None:
        if self._context is not None and not self.keeps_context:
            self._context.destroy()
            self._context = None

    @staticmethod
    def _describe_driver(context: GLContext) -> dict[str, str]:
        from .gl import gl, integer, string

        version = string(gl.glGetString(gl.GL_VERSION))
        if not version[:1].isdigit() or tuple(map(int, version.split()[0].split(".")[:2])) < (3, 3):
            raise FatalError(f"the driver offers only OpenGL {version}")
        extensions = [
            string(gl.glGetStringi(gl.GL_EXTENSIONS, index)) for index in range(integer(gl.GL_NUM_EXTENSIONS))
        ]
        return {
            "vendor": string(gl.glGetString(gl.GL_VENDOR)),
            "renderer": string(gl.glGetString(gl.GL_RENDERER)),
            "version": version,
            "shadingLanguage": string(gl.glGetString(gl.GL_SHADING_LANGUAGE_VERSION)),
            "context": context.api,
            "maxTextureSize": str(integer(gl.GL_MAX_TEXTURE_SIZE)),
            "maxTextureUnits": str(integer(gl.GL_MAX_TEXTURE_IMAGE_UNITS)),
            "maxSamples": str(integer(gl.GL_MAX_SAMPLES)),
            "extensions": " ".join(extensions),
        }


def _probe_framebuffer(samples: int) -> dict[str, str]:
    """Return the samples and bit depths that a small framebuffer really gets."""
    from .framebuffer import Framebuffer
    from .gl import gl, integer

    trial = Framebuffer(16, 16, samples, with_depth=True)
    found = {"samples": integer(gl.GL_SAMPLES), **trial.bits()}
    trial.delete()
    return {name: str(number) for name, number in found.items()}
