"""A small platformer for the tests of `whoChanged`, and helpers that find its marked lines."""

PLATFORMER = """
import pygame
GRAVITY = 0.5
class Hero:
    def __init__(self):
        self.pos, self.vy, self.can_jump = [0, 0], 0, True
        self.speed = 2
    def jump(self):
        if self.can_jump:
            self.vy = -5
            self.can_jump = False
    def update(self, push):
        self.vy += GRAVITY
        step = (push * self.speed, self.vy)  # step
        self.pos[0] += step[0]  # move
class World:
    def __init__(self):
        self.hero, self.is_right = Hero(), False
    def steering(self):
        return int(self.is_right)
    def run(self):
        screen, clock = pygame.display.set_mode((64, 48)), pygame.time.Clock()
        while True:
            for event in pygame.event.get():
                if event.type == pygame.KEYDOWN:
                    if event.key == pygame.K_LEFT:
                        pass
                    elif event.key == pygame.K_RIGHT:
                        self.is_right = True  # held
            if pygame.key.get_pressed()[pygame.K_SPACE]:
                self.hero.jump()
            self.hero.update(self.steering())  # call
            screen.fill((self.hero.pos[0] % 256, 0, 0))
            pygame.display.flip()
            clock.tick(60)
pygame.init()
world = World()
world.run()
"""


def line_of(source, mark):
    """Return the number of the line that ends with the comment MARK."""
    (number,) = (number for number, line in enumerate(source.splitlines(), 1) if line.endswith(f"# {mark}"))
    return number


def place(found):
    return found["frame"], found["line"], found["function"]
