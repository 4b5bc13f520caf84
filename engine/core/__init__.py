"""The loop, and what it owns: boot, clock, cvars, commands, events, the journal and the log."""
