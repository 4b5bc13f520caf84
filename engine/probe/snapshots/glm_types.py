"""The parts of PyGLM's vectors, matrices and quaternions, in which most OpenGL games keep their positions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from .parts import Part, Plain

GLM_PACKAGES = ("glm", "pyglm")

_NUMERIC_TYPE = re.compile(r"\w*(vec\d|mat\dx\d|quat)")


def glm_parts(base: Any) -> Sequence[Part] | None:
    """Return the parts of BASE's objects, if it is one of those types."""
    if base.__module__.partition(".")[0] not in GLM_PACKAGES or not _NUMERIC_TYPE.fullmatch(base.__name__):
        return None

    def put(value: Any, items: list[Any]) -> None:
        for index, item in enumerate(items):
            if isinstance(item, list):
                for row, number in enumerate(item):
                    base.__setitem__(value, (index, row), number)
            else:
                base.__setitem__(value, index, item)

    return [Plain("", base.to_list, put)]
