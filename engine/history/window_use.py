"""Reads an OpenGL game's source, to see whether it may depend on what it draws on its window.

It goes by names alone, so it errs on the side of refusing, which costs only time. A read that it misses, as one inside
a library, shows in the picture or in the state's digest, which are checked.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

_READS = re.compile(
    rb"\b(glRead\w*Pixels\w*|glCopyTex\w+|glCopyPixels|glBlit\w*Framebuffer|glAccum|glBeginQuery\w*"  # OpenGL's own
    rb"|get_image|get_pixel|get_buffer_manager|copy_framebuffer|(?:screen|fbo|active)\.read\w*|ctx\.query)\b"
)


def why_window_matters(sources: Sequence[tuple[str, bytes]]) -> str:
    """Return why the game may read its window, or "" if it does not. SOURCES are files and their texts."""
    for file, source in sources:
        if found := _READS.search(source):
            line = source.count(b"\n", 0, found.start()) + 1
            return f"{PurePath(file).name}:{line} may read the window, with {found[1].decode()}"
    return ""
