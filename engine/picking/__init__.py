"""Picks objects by what a frame drew, and learns from that how the game maps its world to the screen.

- `scene` says which objects were drawn at a pixel, in one captured frame.
- `fitting` and `canvases` find the formula that puts an object where it was drawn.
- `measurer` captures the frame when that is safe, and gives the results to the selection.
"""
