from framescope.engine import Game


class Walker(Game):
    size = (64, 48)
    x = 0

    def frame(self, engine):
        for event in engine.input.events:
            self.x += event.scancode + 100 * (event.locks == "num") + 10 * event.wheel_x
        self.x += 6 * engine.input.pressed("mouse4")

    def render(self, draw):
        draw.rect(self.x / 4, 20, 4, 4)
