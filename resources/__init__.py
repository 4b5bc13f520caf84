"""Shaders, icons and the games that come with Framescope."""
