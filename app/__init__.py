"""The command line, the main window and the headless runner: wiring only."""
