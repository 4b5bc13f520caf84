"""What passes between an engine and the process that checks its history, by way of a private folder."""

import copy
from dataclasses import dataclass, field
from pathlib import Path

from ..core.engine import Engine
from ..core.journal.asset_versions import AssetVersions
from ..core.journal.code_versions import CodeVersions
from ..core.journal.journal import Journal
from ..core.spec import GameSpec
from ..history.history import History
from ..probe.problem_report import Finding

JOB_FILE = "job"  # a pickled `CheckJob`. The worker stops if it is removed.
PROGRESS_FILE = "progress"  # the share that is done, as text
RESULT_FILE = "result"  # a pickled `CheckResult`

# The engine's cvars that decide which files a native game gets, or how long a frame may take.
_INHERITED = (
    *("fs_basepath", "fs_cdpath", "fs_devpath", "fs_game", "fs_game_base", "fs_savepath", "fs_searchAddons"),
    *("sys_lang", "com_hangSeconds"),
)


@dataclass
class CheckJob:
    """All that it takes to replay a history in another process."""

    spec: GameSpec
    start_folder: Path
    journal: Journal  # as a recording would have it
    versions: CodeVersions  # what a recording would lack
    last: int
    cvars: dict[str, str]


@dataclass
class CheckResult:
    """What the checks found in the frames up to LAST."""

    last: int = 0
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on anything that makes the findings less than complete
    error: str = ""  # if nothing could be checked


def newest_frame(engine: Engine) -> int:
    """Return the last frame of the history that has run to its end."""
    is_in_new_frame = engine.control.has_open_frame and engine.replay.mode == "live"
    return min(engine.replay.history.newest, engine.frame) if is_in_new_frame else engine.replay.history.newest


def job_for(engine: Engine, history: History, spec: GameSpec, start_folder: Path) -> CheckJob:
    """Describe the history as it is now. Pickle the result before the engine's next tick."""
    journal = engine.replay.history.copy()
    journal.tables["files"] = dict(history.originals.for_recording(*note) for note in journal.tables["files"].items())
    versions = copy.copy(engine.replay.versions)
    assets = versions.assets
    if not assets.has_changes and all(assets.on_disk(asset) is asset.newest for asset in versions.editable_assets()):
        versions.assets = AssetVersions()  # They may be large, and the disk has the same.
        versions.end_trial(has_loaded=True)  # It drops the copy's other reference to them.
    variables = filter(None, map(engine.cvars.get, _INHERITED))
    cvars = {variable.name: variable.text for variable in variables if variable.value != variable.default}
    return CheckJob(spec, start_folder, journal, versions, newest_frame(engine), cvars)
