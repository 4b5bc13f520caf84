"""The debugger's tools inside the game's process.

- `line_tracer` stops at lines, counts them, and logs values there.
- `line_points` finds its breakpoints and logs in the running source, and evaluates their expressions.
- `break_rules` applies a breakpoint's condition, hit count and message.
- `line_pokes` repeats the pokes that were made at a line.
- `inspecting` describes the value of an editor's expression.
- `hover` finds the value that a name in the source stands for.
- `breakpoint_hook` handles a call of `breakpoint()`.
- `evaluate` runs the expression of an `eval` command.
- `tracebacks` describes an exception as plain data.
"""
