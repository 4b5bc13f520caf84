"""Swaps a saved image or sound into the running game.

`images` and `sounds` know which objects came from which file, and refill them in place. `copies` looks for other
objects that may have been made from those. `swapping` joins them, and answers the engine.
"""
