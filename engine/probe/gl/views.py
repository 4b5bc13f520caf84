"""How moderngl's objects and PyGLM's values are shown, and the `Screen` of a game that draws with OpenGL."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from ..objects.bounds import Box
from ..objects.library_views import class_view, numbers_text
from ..objects.type_adapters import TypeAdapter, fields_of, library_constants, name_of, numbered, register

_MODERNGL_CLASSES = (
    *("Buffer", "Texture", "Texture3D", "TextureArray", "TextureCube", "Renderbuffer", "Framebuffer", "Sampler"),
    *("VertexArray", "Program", "ComputeShader", "Context"),
)


class GLScreen:
    """Is the probe's `Screen` for an OpenGL window. Its pixels are not read, since that would call OpenGL."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size

    def shows(self, value: Any, box: Box) -> bool:
        return False

    def fit(self, point: Box) -> Box | None:
        return None


def hide_functions(module: ModuleType) -> None:
    """Leave out the thousands of names that `import *` brings in from a MODULE of OpenGL's functions and constants."""
    library_constants.update(vars(module))


def install_moderngl(moderngl: ModuleType) -> None:
    """Register the adapters for moderngl's objects. What only the driver knows, such as pixels, is not shown."""
    for name in _MODERNGL_CLASSES:
        view = class_view(
            getattr(moderngl, name), derived=_moderngl_fields, hidden=("mglo", "ctx"), text=_moderngl_text
        )
        register(getattr(moderngl, name), view)


def _moderngl_fields(stored: dict[str, Any]) -> dict[str, Any]:
    return {"size": stored["_size"]} if "_size" in stored else {"members": stored["_members"]}


def _moderngl_text(value: Any) -> str:
    fields = fields_of(value)
    size = fields.get("size")
    notes = []
    if type(size) is tuple:
        notes.append("x".join(map(str, size)))
    elif type(size) is int:
        notes.append(f"{size:,} bytes")
    if "components" in fields:
        notes.append(f"{fields['components']} x {fields.get('dtype')}")
    if "members" in fields:
        notes.append(", ".join(fields["members"]))
    name = name_of(type(value)) + (f" {fields['glo']}" if "glo" in fields else "")
    return f"<{name}: {', '.join(notes)}>" if notes else f"<{name}>"


def install_glm(glm: ModuleType) -> None:
    """Register the adapters for PyGLM's vectors, quaternions and matrices."""
    for kind in [value for value in vars(glm).values() if isinstance(value, type) and hasattr(value, "to_list")]:
        name = name_of(kind)
        if name[-4:-1] == "vec" and name[-1] in "234":
            register(kind, _glm_vector(kind, "xyzw"[: int(name[-1])]))
        elif name.endswith("quat"):
            register(kind, _glm_vector(kind, "wxyz")._replace(shape="numbers", numbers=None))
        elif "mat" in name:
            register(kind, _glm_matrix(kind))


def _glm_vector(kind: Any, names: str) -> TypeAdapter:
    return TypeAdapter(
        "vector",
        lambda vector: numbers_text(vector, kind.to_list(vector)),
        lambda vector: dict(zip(names, kind.to_list(vector), strict=True)),
        kind.to_list,
    )


def _glm_matrix(kind: Any) -> TypeAdapter:
    """Return an adapter whose items are the columns, as in PyGLM."""

    def text(matrix: Any) -> str:
        columns = (", ".join(f"{number:.4g}" for number in column) for column in kind.to_list(matrix))
        return f"{name_of(type(matrix))}({' | '.join(columns)})"

    return TypeAdapter(
        "numbers",
        text,
        length=lambda matrix: len(kind.to_list(matrix)),
        items=lambda matrix, start, stop: numbered(kind.to_list(matrix)[start:stop], start),
    )
