"""Hosts pyxel games. pyxel runs headless, with no sound device, and only draws and decodes.

Its Rust code has state that cannot be read or set back, so the hooks hold that state, or keep a note of it.

    toolkit         Builds the parts. Start here.
    loop            `init`, `run`, `flip`, `show`, `quit` and `reset`.
    display         The picture, the title, the icon and the mouse cursor.
    input           Keys, text, the mouse and gamepads.
    channels, sounds, mml
                    What each channel plays, on the virtual clock; rendering that for the engine's mixer.
    files, assets, screencast
                    Sends pyxel's file access through the sandbox; hot reload; the game's own GIFs.
    canvases, randomness, banks, kept_state
                    The drawing settings, the seeds and the resource banks, and what a snapshot keeps of them.
    handles         Tells pyxel's objects apart, and reaches their memory.
    palette         Turns pixels into colours.
    views, capture and inks, problems
                    For the object tree and `whoChanged`, for `draws` and picking, and for `diagnose`.
    importing, version
                    Imports pyxel; refuses a version that cannot be hosted.
"""
