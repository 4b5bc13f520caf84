"""The Draws panel, which lists a frame's draw calls."""
