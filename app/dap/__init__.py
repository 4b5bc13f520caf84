"""`framescope dap`: a debug adapter, which turns an editor's requests into the commands and queries of a `Target`.

| File | Job |
|---|---|
| `main.py` | The event loop, which gives each request to its handler |
| `wire.py`, `arguments.py` | The protocol's messages, and the types that each request's arguments must have |
| `editor.py`, `game.py` | The two ends: what is sent to the editor, and the commands that are sent to the game |
| `session.py` | Launching, attaching, restarting and moving the game |
| `stops.py` | Tells the editor when the game stops, goes on, prints or ends, whoever has moved it |
| `breakpoints.py`, `stack.py`, `variables.py` | The requests about those |

A handler that has to wait is a job, as in the engine. So `pause` and `disconnect` are heard during a long search.
"""
