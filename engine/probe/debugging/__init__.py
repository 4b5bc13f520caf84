"""The debugger's tools inside the game's process.

- `line_tracer` stops at breakpoints and steps through lines.
- `breakpoint_hook` handles a call of `breakpoint()`.
- `evaluate` runs the expression of an `eval` command.
- `tracebacks` describes an exception as plain data.
"""
