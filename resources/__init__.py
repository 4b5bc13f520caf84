"""Shaders, icons, the style sheet and the games that come with Framescope."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent  # `importlib.resources` would add to every start for no gain.
