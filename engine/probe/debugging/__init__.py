"""The debugger's tools inside the game's process.

- `line_tracer` stops at lines, counts them, and logs values there.
- `line_points` finds its breakpoints and logs in the running source, and evaluates their expressions.
- `hover` finds the value that a name in the source stands for.
- `breakpoint_hook` handles a call of `breakpoint()`.
- `evaluate` runs the expression of an `eval` command.
- `tracebacks` describes an exception as plain data.
"""
