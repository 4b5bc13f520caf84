"""The sandbox's calls on Linux and macOS. The docstrings here also describe the same functions in `windows/`."""
