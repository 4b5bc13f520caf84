"""One small game in both kinds, for the tests of comparing. The camera follows a hero who runs and rises."""

from support import hosted, native

_WORLD = """
    class Body:
        def __init__(self, x, y):
            self.x = x
            self.y = y
            self.width = self.height = 4
    hero = Body(100, 40)
    post = Body(116, 2)
    sparks = [Body(0, 0), Body(0, 0), Body(100, 20)]
    camera = [70, 0]
    def update(run, rise):
        hero.x += run
        hero.y -= rise
        camera[0] = hero.x - 30
        sparks[-1].x += run
        if len(sparks) > 1 and hero.x >= 106:
            del sparks[0]
    colors = {hero: "lime", post: "red"}
    """
_HOSTED_START = """
    run = 1.0
    rise = 1.0
    for body in colors:
        body.image = pygame.Surface((4, 4))
        body.image.fill(colors[body])
    """


def jumper(kind):
    """Return the source. In each frame the lime hero moves by the cvars `run` and `rise`. The red post stays."""
    if kind == "native":
        body = """
            def frame(self, engine): update(run.value, rise.value)
            def render(self, draw):
                for body, color in colors.items():
                    draw.rect(body.x - camera[0], body.y, 4, 4, color)
            """
        return native(body, _WORLD + "run = Cvar('run', 1.0)\n    rise = Cvar('rise', 1.0)")
    loop = """
        pygame.event.get()
        update(run, rise)
        screen.fill("black")
        for body in colors:
            screen.blit(body.image, (body.x - camera[0], body.y))
        pygame.display.flip()
        clock.tick(60)
        """
    return hosted(loop, _WORLD + _HOSTED_START)
