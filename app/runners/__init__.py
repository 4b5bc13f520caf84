"""The ways to drive an engine: headless, in the inspector, standalone, or attached to another process."""
