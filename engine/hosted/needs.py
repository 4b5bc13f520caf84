"""Gives a hosted game what it asks the engine for in the middle of a frame."""

import base64

from ..core.engine import Engine
from ..core.journal.asset_history import encoded_data, version_to_load
from ..probe import protocol
from ..systems.sound.device import length_in_seconds
from .live_switch import LiveSwitch
from .mirror import CvarMirror


def reply_to(need: protocol.Need, engine: Engine, mirror: CvarMirror, live: LiveSwitch) -> protocol.Reply | None:  # noqa: RET503
    """Return the reply to NEED, or None for a line of input, which has to be waited for."""
    match need["kind"]:
        case "need_line":
            return None
        case "need_overrides":
            return {"kind": "overrides", "names": mirror.overridden(need["names"], engine.journal.tables["starting"])}
        case "need_starting_value":
            return {"kind": "starting_value", "value": mirror.starting_value(need["tunable"])}
        case "need_starting_numbers":
            return {"kind": "starting_numbers", "values": engine.tuning.overrides.starting_values(need["catalog"])}
        case "need_music_length":
            return {"kind": "music_length", "seconds": length_in_seconds(base64.b64decode(need["data"]))}
        case "need_asset_version":
            return _asset_version(need, engine)
        case "need_data_file":
            return _data_file(need, engine)
        case "need_live_permission":
            return {"kind": "live_permission", "how": live.go_live_if_due(engine.frame + 1)}
        case _:
            protocol.assert_never(need)


def _data_file(need: protocol.NeedDataFile, engine: Engine) -> protocol.DataFile:
    reply = engine.tuning.data_files.on_load(need["path"], need["module"], base64.b64decode(need["data"]))
    data = None if reply.data is None else base64.b64encode(reply.data).decode()
    return {"kind": "data_file", "is_save": reply.is_save, "data": data, "until": reply.until}


def _asset_version(need: protocol.NeedAssetVersion, engine: Engine) -> protocol.AssetVersion:
    version = version_to_load(engine.replay, need["path"])
    if version is None:
        return {"kind": "asset_version", "version": "", "data": ""}
    data = "" if version.name == need["known"] else encoded_data(version)
    return {"kind": "asset_version", "version": version.name, "data": data}
