"""What the debug adapter, the agents' server and the test helper share: getting a `Target` for a game.

| File | Job |
|---|---|
| `connection.py` | `launch` and `attach`, which give a `Connection`: a `Target`, and calls that wait for it |
| `scripted.py` | For clients that send one command at a time: waiting for the load, keys, and the game's output |
| `child.py` | Starts a Framescope for the client, and ends it |
| `served.py` | The main program of that Framescope |
| `streams.py` | Keeps standard input and output for a protocol |

The game never runs in the client's process. So it cannot reach the client's streams, and its crash is only an error.
"""
