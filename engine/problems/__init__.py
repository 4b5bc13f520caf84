"""Names a game's mistakes from what it did.

The checks are in the probe's `problems/`. They change the game's code and its library for good, so they run in a second
Framescope that replays the history: `worker_process` starts it with a `job`, and `replays` is what it does.
"""
