"""Names the temporary folders in which a replay's files are kept, and clears them away."""

import os
import shutil
import tempfile
from collections import deque


class ShadowFolders:
    def __init__(self) -> None:
        self._folders: deque[str] = deque()

    def fresh(self) -> str:
        """It does not exist yet. The one before it stays, since a process that is leaving may still use that."""
        self._remove(keeping=1)
        self._folders.append(os.path.join(os.path.realpath(tempfile.gettempdir()), f"framescope-{os.urandom(8).hex()}"))
        return self._folders[-1]

    def close(self) -> None:
        self._remove(keeping=0)

    def _remove(self, keeping: int) -> None:
        while len(self._folders) > keeping:
            shutil.rmtree(self._folders.popleft(), ignore_errors=True)
