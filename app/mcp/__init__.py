"""`framescope mcp`: a Model Context Protocol server, through which a coding agent runs and debugs a game.

| File | Job |
|---|---|
| `main.py` | The subcommand. It is the only file that loads without the `mcp` extra. |
| `server.py` | Lists the tools, and runs one call at a time, with progress and cancelling |
| `tools.py` | The tools. Each sends a few commands, and its docstring and signature are what the agent reads. |
| `definitions.py` | `@tool`, which makes a method's signature into a schema and checks the arguments against it |
| `answers.py` | Cuts an answer into pages, and says where the game stands |
| `streams.py` | Refuses a malformed or oversized message before the SDK sees it |
"""
