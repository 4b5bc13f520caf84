import random

import pygame

pace = 10
screen, clock, x = pygame.display.set_mode((64, 48)), pygame.time.Clock(), 0
while True:
    pygame.event.get()
    x += pace * (1 + 2 * pygame.key.get_pressed()[pygame.K_RIGHT]) + random.randrange(3)
    if x > 800:
        raise ValueError(f"lost at {x}")
    screen.fill((x // 256, x % 256, 0))
    pygame.display.flip()
    clock.tick(60)
