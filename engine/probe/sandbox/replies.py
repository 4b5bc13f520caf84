"""Opens channels, and matches each channel of a replay with one that the live run recorded."""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from typing import Any

from .channel import NO_REPLY, Channel
from .context import Context
from .reply_log import OPEN, REQUEST, ReplyLog
from .reply_waiters import ReplyWaiters

_NEARBY_FRAMES = 60


class Replies:
    """The hooks' entry point for recording and replaying calls on the outside world."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.log = ReplyLog(context)
        self.waiters = ReplyWaiters(context)
        self.used: set[str] = set()  # the keys of the channels that the frames up to this one have opened
        # The channels of threads and workers that have read nothing yet, and so may still swap keys.
        self._unmatched: weakref.WeakValueDictionary[str, Channel] = weakref.WeakValueDictionary()

    def rewind(self, reply_files: Sequence[Sequence[Any]], used: set[str]) -> None:
        """Start a replay that reads REPLY_FILES, and in which the channels with the keys USED are already taken."""
        self.log.read_from(reply_files)
        self.used = set(used)
        self._unmatched.clear()

    def go_live(self, file: str) -> None:
        """Record replies in FILE from here on, and wake the threads that were waiting for recorded ones."""
        self.log.write_to(file)
        self.waiters.wake_all()

    def begin(self, subject: str, action: str, may_repeat: bool = False) -> Channel:
        """Open a channel for SUBJECT. A replay gets one that the live run recorded, and stops if there is none.

        SUBJECT identifies the call, and ACTION describes it to the user. With MAY_REPEAT, a used channel will do.
        """
        if (channel := self.find(subject, action, may_repeat)) is None:
            self.context.await_frame()  # The game may go live meanwhile.
            channel = self.find(subject, action, may_repeat)
        if channel is None:
            self.context.stop(action, NO_REPLY)
        return channel

    def find(self, subject: str, action: str, may_repeat: bool = False) -> Channel | None:
        """Open a channel as `begin` does, but return None if the replay has no recorded one."""
        self.context.before_effect()
        if self.context.is_worker:  # Not by its name, as any of a pool's workers may be given the task.
            subject += " in a worker"
        if self.context.is_live:
            key = os.urandom(8).hex()
            self.log.write(key, OPEN, 0, subject, None)
            self.used.add(key)
            return Channel(self, key, action, subject)
        with self.waiters.condition:
            recorded = self._recorded_channels(subject)
            unused = [key for key, _ in recorded if key not in self.used]
            if not unused and not (may_repeat and recorded):
                return None
            channel = Channel(self, unused[0] if unused else recorded[-1][0], action, subject)
            self.used.add(channel.key)
            if self.context.is_worker or not self.context.is_loop_thread():
                self._unmatched[channel.key] = channel
            return channel

    def match_request(self, channel: Channel, checksum: int) -> None:
        """Give CHANNEL the key of a recorded channel whose request had CHECKSUM, if there is one.

        Threads and workers connect in any order, so order alone cannot match their channels.
        """
        with self.waiters.condition:
            if self._unmatched.get(channel.key) is not channel:
                return
            free = [
                key
                for key, frame in self._recorded_channels(channel.subject)
                if (key not in self.used or key in self._unmatched)
                and abs(frame - self.context.frame) <= _NEARBY_FRAMES
            ]
            for key in (channel.key, *free):
                if any(reply.value == checksum for reply in self.log.rows(key, REQUEST)):
                    self._reassign(channel, key)
                    return

    def fix_match(self, channel: Channel) -> None:
        """Make CHANNEL's key final, because it has read a reply."""
        with self.waiters.condition:
            self._unmatched.pop(channel.key, None)

    def _reassign(self, channel: Channel, key: str) -> None:
        """Give KEY to CHANNEL. If another channel has KEY, the two swap."""
        old_key = channel.key
        del self._unmatched[old_key]
        if (holder := self._unmatched.pop(key, None)) is not None:
            holder.key = old_key
            self._unmatched[old_key] = holder
        else:
            self.used.discard(old_key)
        channel.key = key
        self.used.add(key)

    def _recorded_channels(self, subject: str) -> list[tuple[str, int]]:
        """Return the key and frame of each recorded channel for SUBJECT, with this frame's first.

        The other frames' count too, because an edit to the past may move a call to another frame.
        """
        return sorted(self.log.channels(subject), key=lambda channel: channel[1] != self.context.frame)

    def resume(self, key: str, action: str) -> Channel:
        """Return the channel with KEY, which another channel's reply named, as for an accepted connection."""
        return Channel(self, key, action)
