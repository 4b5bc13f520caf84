import pygame

screen, clock, x = pygame.display.set_mode((64, 48)), pygame.time.Clock(), 0
while True:
    for event in pygame.event.get():
        if event.type == pygame.KEYDOWN:
            x += event.scancode + 100 * bool(event.mod & pygame.KMOD_NUM)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            x += event.button
        elif event.type == pygame.MOUSEWHEEL:
            x += 10 * event.x
    screen.fill((x // 256, x % 256, 0))
    pygame.display.flip()
    clock.tick(60)
