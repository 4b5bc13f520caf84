"""The console: its commands, completion, drop-down view and log file."""
