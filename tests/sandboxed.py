"""Runs a game's code in a sandbox in this process, with no engine. It needs only the standard library."""

import textwrap
from pathlib import Path

from framescope.engine.probe.sandbox.context import Context
from framescope.engine.probe.sandbox.ledger import Ledger
from framescope.engine.probe.sandbox.sandbox import START, Sandbox

GAME_FILE = "sandboxed_game.py"


class SandboxedGame:
    """A game that runs SETUP as it loads, and then EACH_FRAME, which sees `n` and may add to the list `seen`."""

    def __init__(self, home, setup="", each_frame=""):
        self.home = home
        self.notices = []
        self.names = {}
        self._setup = f"import os, shutil\nfrom pathlib import Path\nseen = []\n{textwrap.dedent(setup)}"
        self._each_frame = each_frame
        self._is_running = False
        self._reply_files = []
        self._folder = Path.cwd()
        (home / "scratch").mkdir(parents=True)
        context = Context(lambda file: file == GAME_FILE, lambda: self._is_running)
        context.on_notice = self.notices.append
        self.sandbox = Sandbox(context, Ledger(str((home / "scratch").resolve())))
        self.sandbox.install()
        self.go_live()

    def run(self, source):
        """Run SOURCE as the game's next frame."""
        frame = self.sandbox.context.frame
        self.names["n"] = frame
        self.sandbox.begin_frame(frame)
        self._is_running = True
        try:
            exec(compile(textwrap.dedent(source), GAME_FILE, "exec"), self.names)
        finally:
            self._is_running = False
            self.sandbox.end_frame()

    def play_to(self, frame):
        """Run up to and including FRAME, of which 0 is the loading. Return what the game has seen."""
        while self.sandbox.context.frame <= frame:
            self.run(self._each_frame if self.sandbox.context.frame else self._setup)
        return list(self.names["seen"])

    def checkpoint(self):
        """Return the sandbox's state and the game's open files, for `rewind`."""
        self.sandbox.files.flush()
        held = [file for file in self.sandbox.files.held() if Path(file.path).is_relative_to(self._folder.resolve())]
        return self.sandbox.moment(), held

    def rewind(self, checkpoint):
        """Go back to CHECKPOINT. The game keeps its objects, and so its open files."""
        self.sandbox.files.flush()
        self.sandbox.leave()
        moment, held = checkpoint
        self.sandbox.rewind(moment, self._reply_files, held)

    def restart(self):
        """Drop the game's objects, and begin a replay from before it loaded."""
        self._close_files()
        start = START._replace(files=START.files._replace(working_folder=str(self._folder)))
        self.rewind((start, []))

    def go_live(self, shared_until=None):
        """Make the next frames live. With SHARED_UNTIL, they are a new future that parts after that frame."""
        replies = str(self.home / f"replies-{len(self._reply_files)}")
        self._reply_files.append((replies, 10**9))
        recovery = str(self.home / "recovered")
        self.sandbox.go_live(
            {"replies": replies, "recovery": recovery, "shared_until": shared_until, "awaits_flush": False}
        )

    def close(self):
        self._close_files()
        self.sandbox.uninstall()

    def _close_files(self):
        self.sandbox.leave()
        for value in self.names.values():
            if hasattr(type(value), "close"):
                value.close()
        self.names.clear()
