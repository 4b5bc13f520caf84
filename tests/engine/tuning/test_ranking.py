"""`tunables` lists the values that drive an object, likeliest first."""

from numbered_games import both_kinds, game

WORLD = """
    GRAVITY = 0.4
    UNRELATED_SPEED = 7
    class Settings:
        def __init__(self):
            self.hero_speed = 1.5
    class Gun:
        def __init__(self):
            self.damage = 12
    class Body:
        def fall(self):
            self.vy = min(self.vy + GRAVITY, 11)
    class Hero(Body):
        def __init__(self, settings, reach):
            self.x = 100
            self.vy = 0
            self.jump_speed = 9.0
            self.tint = (200, 30, 30)
            self.settings = settings
            self.reach = reach
            self.gun = Gun()
        def update(self):
            self.x += self.settings.hero_speed
            self.vy *= 0.9
            self.fall()
            return self.jump_speed, self.gun.damage
        def never_called(self):
            self.vy *= 0.8
    class Rock:
        def __init__(self):
            self.speed = 3
    hero, rock = Hero(Settings(), 33), Rock()
    def update():
        hero.update()
"""


@both_kinds
def test_an_objects_settings_come_before_its_starting_values_its_colours_and_dead_code(start, kind):
    rig = start(game(kind, WORLD))
    rows = rig.ok("step 20; tunables hero")
    order = [row["default"] for row in rows]
    assert set(order[:5]) == {9.0, 0.4, 1.5, 0.9, 11}
    assert max(order.index(12), order.index(33)) < min(map(order.index, (100, 0, 200, 0.8)))
    assert 7 not in order
    assert 3 not in order
    assert set(rows[0]) == {"name", "value", "default", "file", "line", "column"}


def test_a_plain_value_is_driven_by_the_lines_that_change_it(start):
    code = """
        PULL = 0.5
        OTHER = 6
        box = [0, 0]
        fall = 0
        def update():
            global fall
            fall += PULL
            box[1] += fall * 1.25
    """
    rig = start(game("native", code))
    values = [row["default"] for row in rig.ok("step; tunables box")]
    assert {0.5, 1.25} <= set(values[:3])
    assert 6 not in values
    assert "does not exist" in rig.fails("tunables nobody")
