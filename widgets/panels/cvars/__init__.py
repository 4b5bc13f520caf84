"""The Cvars panel, which has an editor for each cvar, and the presets."""
