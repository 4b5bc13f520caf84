"""Builds the message that starts a hosted game."""

from ..core.engine import Engine
from ..core.journal.code_versions import encoded
from ..core.spec import GameSpec
from ..probe.protocol import GLMode, Launch
from ..systems.storage.run_store import RunStore

_CLOCK_MARGIN_NS = 5 * 10**9  # A file system's times are coarse, and its clock may not be ours.


def launch_message(spec: GameSpec, engine: Engine, store: RunStore, gl_mode: GLMode) -> Launch:
    """Return the message that starts the game as the journal says that it was started."""
    replay = engine.replay
    journal = engine.journal
    virtual_pads = journal.tables["setup"].get("pads", 0)
    if replay.is_foreign:  # On another machine, virtual pads stand in for the real ones too.
        virtual_pads = max(virtual_pads, journal.tables["setup"].get("allPads", 0))
    return {
        "kind": "launch",
        "request": engine.loading_request(),
        "toolkit": spec.kind,
        "gl_mode": gl_mode,
        "script": str(spec.script or ""),
        "module": spec.module,
        "function": spec.function,
        "arguments": list(spec.arguments),
        "is_checked": spec.is_checked,
        "seed": journal.seed,
        "epoch_ms": journal.epoch_ms,
        "virtual_pads": virtual_pads,
        "uses_real_pads": engine.real_time and not replay.is_foreign,
        "scratch": store.ledger.scratch,
        "reply_files": store.reply_files(),
        "answers": store.loading_answers(),
        "private_file": store.private_file,
        "live": store.go_live(first_frame=0) if replay.may_write else None,
        "sources": encoded(replay.versions.originals),
        "unchanged_before_ns": replay.versions.began_ns - _CLOCK_MARGIN_NS,
    }
