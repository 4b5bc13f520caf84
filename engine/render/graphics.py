"""GL start-up: the requested settings, then safe mode, then a clear error."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from ..core.boot import Step
from ..core.cvar import CvarFlag, Variable
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.values import Integer

if TYPE_CHECKING:
    from .renderer import Renderer

_HOW_TO_MEND = (
    "Framescope needs OpenGL 3.3. Install or update the graphics driver (on Debian or Ubuntu: "
    "`sudo apt-get install libgl1 libegl1 libgl1-mesa-dri libglx-mesa0`), and run `framescope doctor` for details."
)


class GLContext(Protocol):
    """Made current when it is created. Creating one raises `FatalError` if that is not possible."""

    api: str

    def make_current(self) -> None: ...

    def destroy(self) -> None: ...


class Graphics:
    """GL modules are imported inside these methods, so that a missing library is a failed step."""

    def __init__(self, engine: Engine, new_context: Callable[[], GLContext]) -> None:
        self._engine = engine
        self._new_context = new_context
        self._context: GLContext
        self._renderer: Renderer
        self.samples = Variable(
            "r_multiSamples", 0, Integer(), "Samples for each pixel of a native game. Applies at the next restart.",
            "Renderer", 0, 64, CvarFlag.ARCHIVE,
        )  # fmt: skip
        self.samples_in_use = 0

    def renderer(self) -> "Renderer":
        """Start GL if it has not started, and make its context current."""
        self._engine.boot.demand("gl")
        self._engine.boot.demand("renderer")
        self._context.make_current()
        return self._renderer

    def start_gl(self, step: Step) -> None:
        try:
            self._attempt(step, self.samples.value)
        except FatalError as refusal:
            try:
                self._attempt(step, 0)
            except FatalError as error:
                raise FatalError(f"{error}. {_HOW_TO_MEND}") from None
            step.degrade(f"safe mode, with no multisampling: {refusal}")
            self.samples.assign(0)
        step.cleanup.callback(self._context.destroy)

    def start_renderer(self, step: Step) -> None:
        from .renderer import Renderer

        self._context.make_current()
        self._renderer = Renderer()
        step.cleanup.callback(self._renderer.delete)
        step.cleanup.callback(self._context.make_current)
        step.detail = "quad shader linked; shapes, text and sprites are batched by texture"

    def _attempt(self, step: Step, samples: int) -> None:
        self._context = self._new_context()
        try:
            step.facts = self._try_out(samples)
        except Exception as error:
            self._context.destroy()
            raise FatalError(str(error)) from None
        self.samples_in_use = samples
        step.detail = f"{step.facts['renderer']}, OpenGL {step.facts['version']}"

    def _try_out(self, samples: int) -> dict[str, str]:
        """Return `glConfig`, as seen on a small framebuffer with these settings."""
        from .framebuffer import Framebuffer
        from .gl import gl, integer, string

        version = string(gl.glGetString(gl.GL_VERSION))
        if not version[:1].isdigit() or tuple(map(int, version.split()[0].split(".")[:2])) < (3, 3):
            raise FatalError(f"the driver offers only OpenGL {version}")
        trial = Framebuffer(16, 16, samples, with_depth=True)
        extensions = [
            string(gl.glGetStringi(gl.GL_EXTENSIONS, index)) for index in range(integer(gl.GL_NUM_EXTENSIONS))
        ]
        config = {
            "vendor": string(gl.glGetString(gl.GL_VENDOR)),
            "renderer": string(gl.glGetString(gl.GL_RENDERER)),
            "version": version,
            "shadingLanguage": string(gl.glGetString(gl.GL_SHADING_LANGUAGE_VERSION)),
            "context": self._context.api,
            "maxTextureSize": str(integer(gl.GL_MAX_TEXTURE_SIZE)),
            "maxTextureUnits": str(integer(gl.GL_MAX_TEXTURE_IMAGE_UNITS)),
            "maxSamples": str(integer(gl.GL_MAX_SAMPLES)),
            "samples": str(integer(gl.GL_SAMPLES)),
            **{name: str(bits) for name, bits in trial.bits().items()},
            "extensions": " ".join(extensions),
        }
        trial.delete()
        return config
