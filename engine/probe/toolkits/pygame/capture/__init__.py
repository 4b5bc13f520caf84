"""Records the draw calls that a pygame game makes in one frame."""
