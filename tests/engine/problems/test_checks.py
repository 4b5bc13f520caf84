"""Each check names its mistake on the right line, in several styles, and says nothing of the correct twin.

Code that both versions have is sound, though it looks like a mistake.
"""

import textwrap
from pathlib import Path

from PIL import Image
from support import write_wave
from twin_games import check_twins

HEADER = """
    import pygame
    from pygame import Rect, Vector2
    pygame.init()
    screen = pygame.display.set_mode((160, 120))
    clock = pygame.time.Clock()
"""


def test_a_fraction_that_is_lost_in_a_rect(start, write):
    source = """
    from movers import Ball
    added, summed, moved, copied, centred, staged, whole, placed, resting = (Rect(70, 50, 9, 9) for _ in range(9))
    exact = pygame.FRect(0, 0, 9, 9) if hasattr(pygame, "FRect") else Vector2()
    balls = pygame.sprite.Group(Ball(), Ball())
    class CheckedRect(Rect):
        def __setattr__(self, name, value):
            Rect.__setattr__(self, name, value)
    rebuilt, checked = Rect(0, 0, 9, 9), CheckedRect(0, 0, 9, 9)
    indexed, item_sum, item_placed, ahead = (Rect(70, 50, 9, 9) for _ in range(4))
    x = far = 0.25
    while True:
        pygame.event.get()
        dt = clock.tick(50) / 1000
        added.x += 0.4  # bug: fraction
        summed.top = summed.top - 75 * dt  # bug: fraction
        moved.move_ip(Vector2(1.5, 0))  # bug: fraction
        copied = copied.move(0, 2.5)  # bug: fraction
        centred.center += Vector2(0.7, 0.7)  # bug: fraction
        left = staged.x + 1.5  # bug
        staged.x = max(0, left)  # bug: fraction
        balls.update(dt)
        checked.x += 0.5  # bug: fraction
        rebuilt.y += 1.5  # bug: fraction
        rebuilt = pygame.Surface((9, 9)).get_rect(center=rebuilt.center)
        indexed[0] += 1.5  # bug: fraction
        item_sum[1] = item_sum[1] - 0.4  # bug: fraction
        item_placed[0] = 80 - item_placed[2] / 2
        item_placed[:2] = x, 0
        item_placed[0] += 0.5
        item_placed[1] += 2
        far += 2.4
        ahead.x = far
        ahead.move(2.4, 0).colliderect(resting)
        feeler = ahead.copy()
        feeler.x += 2.4
        shown = resting.copy()
        shown.x += 0.9
        whole.x += 100 * dt
        exact.x += 20 * dt
        x += 75 * dt
        placed.x = x
        placed.x -= 0.5
        resting.y += 0.6
        resting.bottom = 60
        screen.fill("navy")
        pygame.draw.rect(screen, "gold", whole.move(-x, 0.5))
        pygame.display.flip()
    """
    movers = """
    import pygame
    class Ball(pygame.sprite.Sprite):
        def __init__(self):
            super().__init__()
            self.rect = pygame.Rect(0, 0, 4, 4)
            self.pos = pygame.Vector2()
        @property
        def y(self):
            return self.rect.y
        @y.setter
        def y(self, value):
            self.rect.y = value
        def update(self, dt):
            self.y += 0.7  # bug: fraction
            box = self.rect
            box.x += 130 * dt  # bug: fraction
            self.pos.x += 130 * dt  # twin
            box.topleft = self.pos  # twin
    """
    rows = check_twins(start, write, "step 12", HEADER + source, movers=movers)
    assert "by 0.4 along x, but it goes 0" in rows[0]["seen"]


def test_an_object_that_is_drawn_far_from_its_rect(start, write):
    source = """
    image = pygame.Surface((10, 10))
    camera = Vector2(30, 20)
    def put(picture, x, y):
        screen.blit(picture, (x, y))
    class Thing:
        def __init__(self, x, y):
            self.x, self.y = x, y
            self.pos = Vector2(x, y)
            self.rect = image.get_rect(topleft=(x, y))
    class Walker(Thing):
        def run(self):
            self.x += 2
            self.rect.x = self.x  # twin
            screen.blit(image, (self.x, self.y))  # at: far from
    class Faller(Thing):
        def run(self):
            self.pos += (1, 2)
            self.rect.x = self.pos.x
            self.rect.y = self.pos.y  # twin
            pygame.draw.circle(screen, "red", self.pos - camera, 5)  # at: far from
    class Slider(Thing):
        def run(self):
            self.rect.x += 2
            self.x = self.rect.x  # twin
            put(image, self.x, self.y)  # at: far from
    class Seen(Thing):
        def run(self):
            screen.blit(image, self.rect.topleft - camera)
            screen.blit(image, self.pos - camera)
            pygame.draw.rect(screen, "green", (self.x, self.y - 30, self.rect.w, 2))
    class Tile:
        x, y = 0, 0
        def __init__(self):
            self.x, self.y, self.rect = 9, 7, Rect(90, 70, 10, 10)
        def run(self):
            screen.blit(image, (self.x * 10 - camera.x, self.y * 10 - camera.y))
    class Cloud:
        def __init__(self):
            self.x, self.y, self.rect = 100, 100, image.get_rect()
    things = [Walker(5, 5), Faller(40, 25), Slider(5, 60), Seen(100, 80), Tile()]
    cloud = Cloud()
    hero_x, hero_y = 10, 100
    hero_box = Rect(hero_x, hero_y, 10, 10)
    wall = Rect(150, 0, 10, 120)
    while True:
        pygame.event.get()
        screen.fill("navy")
        for thing in things:
            thing.run()
            wall.colliderect(thing.rect)
        hero_x += 2
        hero_box.x = hero_x  # twin
        hero_box.colliderect(wall)
        screen.blit(image, (hero_x, hero_y))  # at: far from
        screen.blit(image, (cloud.x, cloud.y))
        pygame.display.flip()
        clock.tick(50)
    """
    check_twins(start, write, "step 40", HEADER + source)


def test_a_vector_that_is_shared_by_accident(start, write):
    source = """
    class Shot:
        def __init__(self, position):
            self.position = position  # bug
            self.position = Vector2(position)  # twin
        def update(self):
            self.position.y -= 2  # at: shared
    class Bat:
        def __init__(self, velocity=Vector2()):
            self.velocity = velocity  # bug
            self.velocity = velocity.copy()  # twin
        def update(self):
            self.velocity += (0, 1)  # at: shared
    class Motor:
        def __init__(self, pos):
            self.pos = pos
        def update(self):
            self.pos.x += 1
    class Camera:
        def __init__(self, target):
            self.target = target
    class Shadow:
        def __init__(self, rect):
            self.rect = rect
        def draw(self):
            pygame.draw.rect(screen, "black", self.rect)
    class Ship:
        def __init__(self):
            self.pos = Vector2(80, 100)
            self.rect = Rect(0, 0, 9, 9)
            self.motor = Motor(self.pos)
            self.shots = []
        def update(self):
            self.motor.update()
            self.rect.move_ip(1, 0)
    class Crate:
        def __init__(self):
            self.rect = Rect(0, 0, 9, 9)
        def update(self):
            self.old_rect = self.rect  # bug
            self.old_rect = self.rect.copy()  # twin
            self.rect.x += 1  # at: shared
            self.has_moved = self.old_rect.x != self.rect.x
            self.step = self.rect.x - self.old_rect.x
    ship, crate, bats = Ship(), Crate(), [Bat(), Bat()]
    camera, shadow = Camera(ship.pos), None
    gun, place, head = Rect(5, 5, 9, 9), [5, 5], Vector2()
    rects, records, tail = [], [], []
    walls = [Crate(), Crate()]
    frame = 0
    while True:
        pygame.event.get()
        frame += 1
        if frame == 4:
            shadow = Shadow(ship.rect)
            ship.shots.append(Shot(ship.pos))
            rects.append(gun)  # bug
            rects.append(gun.copy())  # twin
            records.append({"pos": place, "age": 0})  # bug
            records.append({"pos": list(place), "age": 0})  # twin
        for thing in (ship, crate, *bats, *ship.shots):
            thing.update()
        for rect in rects:
            rect.y -= 1  # at: shared
        for record in records:
            record["pos"][0] += 1  # at: shared
        boxes = [wall.rect for wall in walls]
        for box in boxes:
            box.x -= 1
        head.x += 1  # at: shared
        tail.append(head)  # bug
        tail.append(head.copy())  # twin
        screen.fill("navy")
        pygame.draw.rect(screen, "gold", gun)
        pygame.draw.circle(screen, "gold", place, 3)
        pygame.display.flip()
        clock.tick(50)
    """
    rows = check_twins(start, write, "step 10", HEADER + source)
    assert "shares with `ship.pos`" in rows[0]["seen"]
    assert "stored without a copy at game.py:" in rows[0]["seen"]


def test_a_list_that_changes_inside_its_own_loop(start, write):
    source = """
    class World:
        def __init__(self):
            self.foes = [[number] for number in range(5)]
        def kill(self, foe):
            self.foes.remove(foe)  # at: list changed
        def update(self):
            for foe in self.foes:  # bug
            for foe in list(self.foes):  # twin
                if foe[0] == 1:
                    self.kill(foe)
    while True:
        pygame.event.get()
        World().update()
        a, b, c, d, e, f, g, work = ([[number] for number in range(5)] for _ in range(8))
        for index, item in enumerate(a):  # bug
        for index, item in reversed(list(enumerate(a))):  # twin
            if index == 2:
                del a[index]  # at: list changed
        for item in b:  # bug
        for item in b[:]:  # twin
            if item == [0]:
                b.append(b.pop(0) + [1])  # at: list changed
        for item in c:  # bug
        for item in c.copy():  # twin
            if item == [3] and len(c) == 5:
                c.insert(0, [9])  # at: list changed
        for item in d:
            if item == [2]:
                d.remove(item)
                break
        for item in reversed(e):
            e.remove(item)
        for index, item in enumerate(f):
            f[index], f[index - 1] = f[index - 1], item
        for item in g:
            if item == [0]:
                g.pop()
        for item in work:
            if item == [1]:
                work.append([7])
        pygame.display.flip()
        clock.tick(50)
    """
    check_twins(start, write, "step 2", HEADER + source)


def test_a_count_that_grows_without_end(start, write):
    source = """
    import collections
    class Shot(pygame.sprite.Sprite):
        def __init__(self):
            super().__init__()
            self.rect = Rect(80, 100, 2, 2)
        def update(self):
            self.rect.y -= 8
            if self.rect.bottom < 0:  # twin
                self.kill()  # twin
    class World:
        def __init__(self):
            self.everything, self.shots = pygame.sprite.Group(), pygame.sprite.Group()
            self.log, self.sparks, self.stars = [], [], []
            self.recent = collections.deque(maxlen=1000)
            self.turned = {}
            self.snow, self.path = [], []
        def update(self, frame):
            if frame % 10 == 0:
                Shot().add(self.everything, self.shots)  # at: growth
            self.shots.update()
            self.log += [frame]  # at: growth
            self.log = self.log[-20:]  # twin
            self.sparks = [spark - 2 for spark in self.sparks if spark != 0]  # bug
            self.sparks = [spark - 2 for spark in self.sparks if spark > 0]  # twin
            self.sparks.append(9)  # at: growth
            if len(self.stars) < 200:
                self.stars.append(frame)
            self.recent.append(frame)
            if frame % 3 == 0:
                self.path.append(frame)
            if frame == 500:
                self.path = []
            self.snow.append(Vector2(80, 0))
            for flake in self.snow[:]:
                flake.y += 0.2
                if flake.y > 120:
                    self.snow.remove(flake)
            self.turned[frame % 360] = frame
    world = World()
    for frame in range(1000):
        pygame.event.get()
        world.update(frame)
        pygame.display.flip()
        clock.tick(50)
    """
    rows = check_twins(start, write, "step 260", HEADER + source)
    assert "`world.log` grew from 1 to 260" in rows[1]["seen"]


def test_a_class_whose_count_grows_without_end(start, write):
    source = """
    class Link:
        def __init__(self, before):
            self.before = before
    chain = None
    while True:
        pygame.event.get()
        chain = Link(chain)  # bug: growth
        chain = Link(None)  # twin
        pygame.display.flip()
        clock.tick(50)
    """
    (row,) = check_twins(start, write, "step 250", HEADER + source)
    assert "The count of `Link` objects grew from 1 to 250" in row["seen"]


def test_work_that_is_done_in_every_frame(start, write):
    write_wave(Path("tone.wav"), [1000] * 20_000)
    Image.new("RGB", (600, 500), "teal").save("sky.png")
    write("{}", "level.json")
    source = """
    import json, pathlib
    from pygame.image import load
    tone = pygame.mixer.Sound("tone.wav")
    pygame.mixer.music.load("tone.wav")
    click = pygame.mixer.Sound(buffer=bytes(10_000))
    channel = pygame.mixer.Channel(7)
    sky = load("sky.png")  # bug
    sky = load("sky.png").convert()  # twin
    canvas = pygame.Surface((600, 500))
    original = turned = shrunk = mirrored = square = pygame.Surface((20, 10))
    coarse = pygame.Surface((20, 20))
    class Door:
        def open(self, side):
            pass
    frame = 0
    while True:
        pygame.event.get()
        frame += 1
        if True:  # bug
        if frame % 5 == 1:  # twin
            tone.play()  # at: sound started
            pygame.mixer.Channel(6).play(tone)  # at: sound started
            pygame.mixer.music.play()  # at: sound started
            pygame.mixer.Sound("tone.wav")  # at: loaded
            load("sky.png")  # at: loaded
            pygame.font.Font(None, 20)  # at: loaded
            json.loads(pathlib.Path("level.json").read_text())  # at: loaded
            with open("level.json") as file:  # at: loaded
                json.load(file)
            pygame.display.set_mode((160, 120))  # at: set_mode
            pygame.transform.scale(sky, (640, 480))  # at: redone
            for index in range(10_000):
                canvas.set_at((index % 100, index // 100), "red")  # at: pixel by pixel
        if frame < 10:
            click.play()
        if not channel.get_busy():
            channel.play(tone)
        Door().open("north")
        turned = pygame.transform.rotate(turned, 3)  # bug: own result
        turned = pygame.transform.rotate(original, 3 * frame)  # twin
        shrunk = pygame.transform.smoothscale(shrunk.copy(), (40 - frame, 20)).convert()  # bug: own result
        coarse.fill("navy")
        pygame.transform.scale(pygame.transform.scale(coarse, (5, 5)), (20, 20), coarse)
        mirrored = pygame.transform.flip(mirrored, True, False)
        square = pygame.transform.rotate(square, 90)
        canvas.blit(sky, (0, 0))  # at: unconverted
        screen.blit(pygame.transform.scale(canvas, (640, 480)), (0, 0))
        pygame.display.flip()
        clock.tick(50)
    """
    check_twins(start, write, "step 13", HEADER + source)


def test_shared_events_timers_and_two_presents(start, write):
    source = """
    SPAWN, BLINK, SLOW, IDLE, ONCE = range(pygame.USEREVENT, pygame.USEREVENT + 5)
    pygame.time.set_timer(SPAWN, 500)  # twin
    pygame.time.set_timer(BLINK, 60)
    class Player:
        def update(self, events):
            for event in pygame.event.get(pygame.KEYDOWN):  # bug: two reads
            for event in events:  # twin
                pass
    frame = 0
    while True:
        frame += 1
        pygame.event.get(pygame.QUIT)
        events = pygame.event.get()
        Player().update(events)
        pygame.time.set_timer(SPAWN, 500)  # bug: timer
        for event in events:
            if event.type == BLINK:
                pygame.time.set_timer(SLOW, 100)  # bug: timer
                pygame.time.set_timer(ONCE, 20, 1)
        if pygame.key.get_pressed()[pygame.K_a]:
            pygame.time.set_timer(IDLE, 100)
        screen.fill("navy")
        pygame.display.update()  # bug: two presents
        pygame.draw.rect(screen, "gold", (frame, 5, 9, 9))
        pygame.display.flip()
        pygame.display.update()
        clock.tick(50)
    """
    check_twins(start, write, "step 5; key a down; step 20", HEADER + source)


def test_a_loop_that_polls_for_its_events_is_one_read(start, write):
    source = """
    def drain():
        event = pygame.event.poll()
        while event.type != pygame.NOEVENT:
            event = pygame.event.poll()
    class Foe:
        def update(self):
            pygame.event.get()  # bug: two reads
            pass
    foes = [Foe(), Foe()]
    while True:
        drain()  # twin
        for foe in foes:
            foe.update()
        pygame.display.flip()
        clock.tick(50)
    """
    check_twins(start, write, "key a down; step 8", HEADER + source)


def test_a_later_loop_that_neither_pumps_nor_presents(start, write):
    source = """
    def run():
        for frame in range(5):
            pygame.event.get()
            screen.fill("navy")
            pygame.display.flip()
            clock.tick(50)
        for frame in range(15):  # a fade, which is too short to need a pump
            screen.fill((0, 0, frame))
            pygame.display.flip()
            clock.tick(50)
        while not pygame.mouse.get_pressed()[0]:  # at: no pump
            pygame.event.pump()  # twin
            screen.fill("darkred")  # at: nothing presented
            if frame:  # twin
                pygame.display.flip()  # twin
                frame = 0  # twin
            clock.tick(50)
    run()
    """
    check_twins(start, write, "step 55", HEADER + source)


def test_a_present_that_is_named_but_not_called(start, write):
    source = """
    while True:
        pygame.event.get()
        screen.fill("navy")
        pygame.display.flip  # bug: nothing presented
        pygame.display.flip()  # twin
        clock.tick(50)
    """
    check_twins(start, write, "step 5", HEADER + source)


def test_a_partial_update_for_something_that_has_left_the_screen_is_still_a_present(start):
    source = """
    puck = pygame.Rect(120, 50, 10, 10)
    while True:
        pygame.event.get()
        screen.fill("black")
        puck.x += 10
        pygame.display.update(pygame.draw.rect(screen, "gold", puck))
        clock.tick(50)
    """
    found = start(textwrap.dedent(HEADER + source)).ok("step 50; diagnose")
    assert "nothing presented" not in [problem["kind"] for problem in found]


def test_old_pictures_that_nothing_clears(start, write):
    source = """
    background = pygame.Surface((160, 120))
    for x in range(160):
        pygame.draw.line(background, (x, 90, 255 - x), (x, 0), (x, 120))
    screen.blit(background, (0, 0))
    font = pygame.font.Font(None, 20)
    class Puck(pygame.sprite.Sprite):
        def __init__(self, y):
            super().__init__()
            self.image = pygame.Surface((8, 8))
            self.rect = Rect(0, y, 8, 8)
        def update(self):
            self.rect.x += 3
    pucks = pygame.sprite.RenderUpdates(Puck(0), Puck(10))
    patched = Puck(25)
    ghost = pygame.sprite.DirtySprite()
    ghost.image, ghost.rect, ghost.dirty = pygame.Surface((12, 12), pygame.SRCALPHA), Rect(0, 80, 12, 12), 2
    ghost.image.fill("white", (5, 5, 2, 2))
    layers = pygame.sprite.LayeredDirty(ghost, _use_update=True, _time_threshold=1000)
    for frame in range(100):
        pygame.event.get()
        pucks.clear(screen, background)  # twin
        screen.blit(source=background, dest=patched.rect, area=patched.rect)
        pucks.update()
        ghost.rect.x += 2
        layers.draw(screen, background)
        patched.update()
        pucks.draw(screen)  # at: old pictures
        screen.blit(patched.image, patched.rect)
        screen.fill("black", (100, 100, 60, 20))  # twin
        screen.blit(font.render(str(frame * 7), True, "white"), (100, 100))  # at: old pictures
        pygame.draw.rect(screen, "green", (5 * frame, 50, 5, 5))  # a snake
        pygame.draw.rect(screen, "white", (0, 60, 3 * frame, 5))  # a progress bar
        pygame.draw.line(screen, "white", (frame, 70), (frame + 1, 70))  # a graph
        pygame.display.flip()
        clock.tick(50)
    """
    check_twins(start, write, "step 12", HEADER + source)


def test_old_pictures_on_a_canvas_that_is_scaled_to_the_screen(start, write):
    source = """
    canvas = pygame.Surface((80, 60))
    for frame in range(100):
        pygame.event.get()
        canvas.fill("navy")  # twin
        pygame.draw.circle(canvas, "gold", (10 + frame, 10 + frame), 6)  # at: old pictures
        screen.blit(pygame.transform.scale(canvas, screen.get_size()), (0, 0))
        pygame.display.flip()
        clock.tick(50)
    """
    check_twins(start, write, "step 14", HEADER + source)


def test_old_pictures_that_an_update_leaves_out(start, write):
    source = """
    puck = Rect(0, 0, 8, 8)
    while True:
        pygame.event.get()
        old = screen.fill("black")
        puck.x += 1
        screen.fill("gold", puck)
        pygame.display.update(screen.fill("white", (150, 110, 5, 5)))
        pygame.display.update([puck])  # at: old pictures
        pygame.display.update(old)  # twin
        clock.tick(50)
    """
    check_twins(start, write, "step 12", HEADER + source)


def test_movement_that_goes_by_the_frame_in_a_game_that_uses_dt(start, write):
    source = """
    class Body:
        def __init__(self):
            self.pos, self.vel, self.rect = Vector2(), Vector2(900, 0), Rect(0, 0, 9, 9)
            self.fall = self.height = self.phase = self.score = self.lag = self.stepped_x = 0
        def update(self, dt):
            self.vel *= 0.95  # bug: frame rate
            self.vel *= 0.08**dt  # twin
            self.pos += self.vel * dt
            self.fall = min(self.fall + 3, 9000)  # bug: frame rate
            self.fall += 150 * dt  # twin
            self.height += self.fall * dt
            self.rect.move_ip(2, 0)  # bug: frame rate
            self.rect.move_ip(round(100 * dt), 0)  # twin
            self.rect.y += 1
            self.rect.y -= 1
            self.phase += 0.2
            self.score += 1
            self.lag += dt
            while self.lag >= 0.01:
                self.lag -= 0.01
                self.stepped_x += 1
    def main():
        bodies = [Body(), Body()]
        colours = ["red", "blue"]
        cloud_x = dt = 0
        while True:
            pygame.event.get()
            direction = Vector2()
            direction.x += 1
            cloud_x = (cloud_x + 0.5) % 1000  # bug: frame rate
            cloud_x += 25 * direction.x * dt  # twin
            screen.fill("navy")
            for body in bodies:
                body.update(dt)
                pygame.draw.circle(screen, colours[int(body.phase) % 2], (cloud_x, body.height), 3)
            pygame.display.flip()
            dt = clock.tick(50) / 1000
    main()
    """
    check_twins(start, write, "step 30", HEADER + source)


def test_a_game_that_goes_wholly_by_the_frame_is_sound_and_an_idle_player_still_counts(start, write):
    source = """
    player_x = foe_x = age = 0
    while True:
        pygame.event.get()
        dt = clock.tick(50) / 1000
        age += dt
        if pygame.key.get_pressed()[pygame.K_RIGHT]:
            player_x += 100 * dt  # bug
            player_x += 2  # twin
        foe_x += 2  # at: frame rate
        pygame.display.flip()
    """
    check_twins(start, write, "step 20", HEADER + source)


def test_a_dt_that_is_passed_as_a_constant_is_a_fixed_time_step(start):
    source = """
    player, foe = Vector2(), Vector2()
    def update(dt):
        if pygame.key.get_pressed()[pygame.K_RIGHT]:
            player.x += 100 * dt
        foe.x += 100 * dt
    while True:
        pygame.event.get()
        update(1 / 50)
        pygame.display.flip()
        clock.tick(50)
    """
    assert start(textwrap.dedent(HEADER + source)).ok("step 20; diagnose") == []


def test_the_kinds_that_a_native_game_can_have(start, write):
    Path("base").mkdir()
    write_wave(Path("base/tone.wav"), [1000] * 20_000)
    write("sound tone { tone.wav }\nsound tune { tone.wav\n music }", "base/sound/all.sndshd")
    write("1", "base/level.txt")
    source = """
    from framescope.engine import Game
    class Shot:
        def __init__(self, pos):
            self.pos = pos  # bug
            self.pos = list(pos)  # twin
    class Test(Game):
        size = (64, 48)
        def start(self, engine):
            self.ship = Shot([30.0, 40.0])
            self.shots, self.log = [], []
            self.y = self.vy = 0
        def frame(self, engine):
            if engine.frame == 3:
                self.shots += [Shot(self.ship.pos)]
            for shot in self.shots:
                shot.pos[1] -= 60 * engine.dt  # at: shared
            self.log.append(engine.frame)  # at: growth
            del self.log[:-10]  # twin
            items = [[1], [2], [3]]
            for item in items:  # bug
            for item in items[:]:  # twin
                items.remove(item)  # at: list changed
            if True:  # bug
            if engine.frame == 1:  # twin
                engine.play("tone")  # at: sound started
                engine.read_text("level.txt")  # at: loaded
            engine.play("tune")
            self.vy += 2  # bug: frame rate
            self.vy += 120 * engine.dt  # twin
            self.y += self.vy * engine.dt
        def render(self, draw):
            draw.rect(*self.ship.pos, 4, 4, (1, 1, 1))
    """
    check_twins(start, write, "step 100", source)
