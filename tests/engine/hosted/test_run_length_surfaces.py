"""Inspecting a run-length encoded surface does not change how the game draws it."""

import pytest
from support import hosted

SPRITE = """
    hero = pygame.sprite.Sprite()
    hero.image, hero.rect = pygame.Surface((16, 16)).convert(), pygame.Rect(8, 8, 16, 16)
    hero.image.fill("magenta"); hero.image.fill("green", (2, 2, 12, 12))
    hero.image.set_colorkey("magenta", pygame.RLEACCEL); hero.image.set_alpha(128, pygame.RLEACCEL)
"""
LOOP = "pygame.event.get()\nscreen.fill('white')\nscreen.blit(hero.image, hero.rect)\npygame.display.flip()"


@pytest.mark.parametrize("command", ["pick 12 12", "select hero", "objects hero", "watch hero.image", "draws"])
def test_inspecting_does_not_decode_an_image_that_sdl_would_spoil(start, command):
    rig = start(hosted(LOOP, SPRITE))
    before = rig.ok("step 3; hash")
    rig.ok(command)
    assert rig.ok("step 2; hash") == before


def test_a_snapshot_does_not_decode_such_an_image_either(start):
    rig = start(hosted(LOOP, SPRITE), sets=["com_rewind snapshot"])
    first = rig.ok("step; hash")
    assert rig.ok("step 30; hash") == rig.ok("back 5; hash") == first
    assert "has RLEACCEL" in rig.ok("history")["why_restarted"]
