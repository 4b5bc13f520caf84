"""An attached client that takes turns with a `Rig` in one process."""

from support import answer_to

from framescope.engine.core.run_control import Phase
from framescope.engine.remote.client import RemoteTarget, connect


class Attached:
    def __init__(self, rig, home, token=None):
        self.rig = rig
        connection, real_token = connect(home, None, None)
        self.target = RemoteTarget(connection, token or real_token, home.parent / "elsewhere")
        self.until(lambda: self.target.is_welcome or self.target.lost)

    def until(self, condition):
        def take_turn():
            if self.rig.engine.control.phase is not Phase.LOADING:  # A slow start must not count as a hang.
                self.rig.now += 50
            self.target.poll()
            return condition()

        self.rig.until(take_turn)

    def do(self, *words):
        replies = []
        self.target.send(*words, on_reply=replies.append)
        self.until(lambda: replies)
        return replies[0]

    def ok(self, *words):
        reply = self.do(*words)
        assert reply.ok, reply.error
        return reply.result

    def query(self, query):
        return answer_to(query, self.target, self.until)

    def catch_up(self):
        """Wait for a view that was asked for after this call."""
        views_before = self.target.views
        self.until(lambda: self.target.views > views_before + 2)
