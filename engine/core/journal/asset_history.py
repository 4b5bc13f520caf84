"""Works out which version of an image or a sound the game has at each moment of its history.

A live frame loads the file on disk, as the bare game would. If that is not the first version, the journal notes which
it was, so that a repeat of the frame gets the same. A reload is an edit, and frames that are recomputed after it get
its version.
"""

import base64
import os
from pathlib import Path

from ...probe.asset_stamp import AssetStamp, asset_stamp
from ...probe.questions import AssetQuestion
from .asset_versions import Asset, AssetSwap, AssetVersion
from .replay import Replay


def edit_name(asset: Asset) -> str:
    """Return the name under which the journal knows ASSET. No cvar, path or module can have it."""
    return f"asset {asset.name}"


def note_loaded(replay: Replay, path: str, stamp: AssetStamp, game_folder: Path) -> None:
    """Note that the game has loaded the file PATH from the disk, when it had STAMP."""
    assets = replay.versions.assets
    asset = assets.by_path.get(path)
    if replay.versions.is_written_by_game(path):
        return
    if asset is None:
        asset = assets.add(path, _portable_name(path, game_folder), stamp)
        _check_against_journal(replay, asset, asset.original)
    elif replay.mode == "live":
        version = assets.on_disk(asset)
        if assets.keep_if_room(asset, version):
            _note_version(replay, asset, version)
    elif asset.original.data is None and stamp != asset.original.stamp:  # The replay could not be given the old file.
        _check_against_journal(replay, asset, assets.on_disk(asset))


def version_to_load(replay: Replay, path: str) -> AssetVersion | None:
    """Return the version of PATH that a replay must load now, or None if the file on disk will do."""
    asset = replay.versions.assets.by_path.get(path)
    if asset is None or replay.mode == "live" or replay.versions.is_written_by_game(path):
        return None
    version = _last_loaded(replay, asset)
    if not replay.is_repeating:
        version = next(iter(_reloaded(replay, asset, replay.frame)), version)
        if replay.is_running and replay.divergence is None:
            _note_version(replay, asset, version)
    return None if version.data is None or version.stamp == asset_stamp(path) else version


def swaps_due(replay: Replay) -> list[AssetSwap]:
    """Return a swap for each file that is not on disk as the game has it at the cursor."""
    assets = replay.versions.assets
    loop_start = replay.frame if replay.loop is None else min(replay.frame, replay.loop[0])  # The edit goes there.
    swaps = []
    for asset in replay.versions.editable_assets():
        version = assets.on_disk(asset)
        if version is asset.original and len(asset.versions) == 1:
            continue
        reloaded = _reloaded(replay, asset, replay.frame)
        if version.data is not None and version is not (reloaded or [asset.original])[0]:
            earlier = [*reloaded[:2], *_reloaded(replay, asset, loop_start)[:2], asset.original]
            earlier.append(_last_loaded(replay, asset))
            swaps.append(AssetSwap(asset, version, tuple(dict.fromkeys(earlier))))
    return swaps


def question_for(swap: AssetSwap, looks_for_copies: bool) -> AssetQuestion:
    """Return the question that has the probe do SWAP."""
    return {
        "kind": "asset",
        "path": swap.asset.path,
        "data": encoded_data(swap.version),
        "earlier": [encoded_data(version) for version in swap.earlier if version.data is not None],
        "looks_for_copies": looks_for_copies,
    }


def encoded_data(version: AssetVersion) -> str:
    return base64.b64encode(version.data or b"").decode()


def _reloaded(replay: Replay, asset: Asset, until: int) -> list[AssetVersion]:
    """Return the versions that were reloaded up to frame UNTIL, the latest first."""
    swaps = replay.versions.assets.swaps
    name = edit_name(asset)
    return [
        swaps[edit.value].version
        for frame in (sorted(replay.journal.edits, reverse=True) if swaps else ())
        for edit in reversed(replay.journal.edits[frame])
        if frame <= until and edit.kind == "asset" and edit.name == name and edit.value in swaps
    ]


def _last_loaded(replay: Replay, asset: Asset) -> AssetVersion:
    name = replay.journal.external_text(replay.moment, edit_name(asset))
    return asset.versions.get(name or "", asset.original)


def _note_version(replay: Replay, asset: Asset, version: AssetVersion) -> None:
    if version is not _last_loaded(replay, asset):
        replay.journal.record_external_text(replay.moment, edit_name(asset), version.name)


def _check_against_journal(replay: Replay, asset: Asset, version: AssetVersion) -> None:
    """Journal the file's hash. In a repeat, as of a recording, compare it, so that a new picture is no divergence."""
    name = edit_name(asset)
    if replay.mode != "repeat" or not (replay.journal.hashes or replay.is_foreign):
        replay.journal.note("code", name, version.digest)
    elif name in replay.journal.tables["code"]:
        replay.note_code(name, asset.path, version.digest)


def _portable_name(path: str, game_folder: Path) -> str:
    try:
        return os.path.relpath(path, game_folder).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return path
