"""Setting cvars, and keeping their values: configs, presets and undo."""
