"""Captures the OpenGL draws of one frame, by reading their framebuffer before and after each.

Terms:
    target      A framebuffer that is drawn on: the window, or one of the game's own.
    coverage    The pixels that a draw touches, and those that it hides. It is found by drawing on black and on white.
    link        How a draw copies or samples a target that the frame drew on earlier.
    batch       One draw of many sprites.

    capture         Records the draws, and makes the report. Start here.
    entry_points    The libraries' functions that draw.
    recorder        Measures one draw, and stores its pixels.
    targets         Reads framebuffers, and finds a draw's coverage.
    pixels          Compares blocks of pixels, with only the standard library.
    links           Finds links.
    batches         What a library of sprites must tell, and how a batch is drawn in pieces.
    vertices        Reads back the buffers of a draw.
"""
