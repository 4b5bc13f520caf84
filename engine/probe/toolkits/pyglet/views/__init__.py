"""Looks at pyglet's and arcade's objects. Only a capture calls OpenGL, and nothing here imports either library.

pyglet_types    The adapters for pyglet's sprites, shapes, labels, batches, images and vectors.
arcade_types    Those for arcade's sprites, lists, scenes, cameras, texts, textures, rects and colours.
images          Keeps what was uploaded to pyglet's textures, for their thumbnails.
geometry        Works out where the libraries' shaders put a sprite.
cameras         How the world maps to the screen, and the probe's `Screen`.
sprites         Tells a capture which sprites a draw is made of.
absences        Says why a sprite was in no draw.
"""
