"""A captured frame's draw calls, in one form for every kind of game, and what can be worked out from them."""
