"""Draw lists, and the OpenGL 3.3 core renderer that rasterises them. Only `graphics` may load GL."""
