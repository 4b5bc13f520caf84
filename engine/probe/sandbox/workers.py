"""The entry point of the sandbox in a spawned worker process. `launch.py` calls it."""

from __future__ import annotations

import zlib
from typing import Any

from ..determinism.seeding import seed_generators
from ..ownership import is_games_own
from .audit import guard
from .context import Context
from .ledger import Ledger
from .overlay import Overlay
from .sandbox import Sandbox


def join(settings: dict[str, Any]) -> None:
    """Create a sandbox in this fresh interpreter from the parent's SETTINGS, and install its hooks."""

    context = Context(lambda file: is_games_own(file, settings["entry_file"]))
    context.frame = settings["frame"]
    sandbox = Sandbox(context, Ledger(settings["scratch"]))
    sandbox.workers.entry_file = lambda: str(settings["entry_file"])
    sandbox.replies.log.live_file = settings["replies"]
    if settings["overlay"]:
        context.is_live = False
        sandbox.files.overlay = Overlay.shared(*settings["overlay"])
        sandbox.replies.rewind(settings["reply_files"], set())
        guard(sandbox.files)
    sandbox.install()
    sandbox.workers.enter_worker()
    if settings["seed"] is not None:
        seed_generators(zlib.crc32(settings["seed"].encode()))
