import pyglet

window, keys, x = pyglet.window.Window(64, 48), pyglet.window.key.KeyStateHandler(), 0


def update(dt):
    global x
    x += 1000 * dt * keys[pyglet.window.key.RIGHT]


window.push_handlers(keys, on_draw=window.clear)
pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
