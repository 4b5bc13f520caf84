"""The Console panel: the log and the command line."""
