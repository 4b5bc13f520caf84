import random

import pygame

RELOADED = 1
pace = 10
screen, clock, x = pygame.display.set_mode((64, 48)), pygame.time.Clock(), 0
while True:
    if pygame.KEYDOWN in [event.type for event in pygame.event.get()]:
        sum(range(3_000_000))
    x += pace * (1 + 2 * pygame.key.get_pressed()[pygame.K_RIGHT]) + random.randrange(3)
    screen.fill((x // 256, x % 256, 0))
    pygame.display.flip()
    clock.tick(60)
