"""Subsystems that serve the core: files and stored settings."""
