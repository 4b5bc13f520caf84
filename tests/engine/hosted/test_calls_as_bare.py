"""Valid and invalid calls to pygame's time, event, key, mouse, display and joystick behave as they do bare on X11."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import GAME_PYTHON, TIMEOUT_SECONDS, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the bare game needs the private X server")

# The calls run in order. The outcome of each is its value, or the type of its exception.
BEFORE_INIT = """
E.get(); E.pump(); E.poll(); E.peek(); E.clear(); E.wait(1); E.post(Ev(U)); E.set_blocked(U); E.set_grab(1)
E.get_grab(); K.get_pressed(); K.get_just_pressed(); K.get_mods(); K.set_mods(0); K.get_focused(); M.get_pos()
M.set_pos(1, 1); M.get_rel(); M.get_pressed(); M.get_just_released(); M.get_focused(); M.set_visible(0)
M.get_visible(); M.get_cursor(); M.set_cursor(0); D.flip(); D.update(); D.toggle_fullscreen(); D.is_fullscreen()
D.is_vsync(); D.iconify(); D.get_active(); J.get_count(); J.Joystick(0); T.set_timer(U, 0)
(time.sleep(0.01), T.get_ticks())
"""
WITHOUT_A_WINDOW = """
pygame.init() and None; D.flip(); D.update(0, 0, 1, 1); D.toggle_fullscreen(); D.is_fullscreen(); D.iconify()
K.get_focused(); M.get_pos(); (E.set_grab(True), E.get_grab()); (T.wait(5), T.get_ticks() > 0)[1]; opening()
(D.set_mode((64, 48), P.HIDDEN).get_size(), D.get_active(), opening()); D.quit()
(D.set_mode((64, 48)).get_size(), T.wait(200) > 0, opening())
(E.post(Ev(U)), D.quit(), D.set_mode((64, 48)).get_size(), E.get(U))
"""
TIME = """
T.delay(1.5); T.delay("1"); T.delay(None); T.delay(); T.delay(-5); T.delay(np.int64(1)); T.delay(milliseconds=1)
T.delay(True) >= 1; T.wait(1.5); T.wait(1, 2); T.wait(2) >= 2; T.get_ticks(1); type(T.get_ticks())
T.set_timer(U, 1.5); T.set_timer(U, "1"); T.set_timer(U, 2**31); T.set_timer(U, -1); T.set_timer(U)
T.set_timer(-1, 5); T.set_timer(P.NUMEVENTS, 5); T.set_timer("x", 5); T.set_timer(1.0, 5); T.set_timer(np.int64(U), 0)
T.set_timer(U, 0, 1.0); T.set_timer(U, np.int64(0)); T.set_timer(event=U, millis=0, loops=1)
T.set_timer(Kind.MINE, 0)
(T.set_timer(e := Ev(U + 2, a=1), 1, 2), T.wait(100), [each.dict is e.dict for each in E.get(U + 2, False)])[2]
T.Clock(1); T.Clock().tick("60"); T.Clock().tick(None); T.Clock().tick(framerate=60); T.Clock().tick(1, 2)
type(T.Clock().tick(-1)); type(T.Clock().tick(np.float32(500))); type(T.Clock().tick(Fraction(500)))
T.Clock().get_fps(); T.Clock().get_time(); T.Clock().get_rawtime(); repr(T.Clock()); setattr(T.Clock(), "x", 1)
copy.copy(T.Clock()); T.Clock; hasattr(pygame, "Clock"); ticked(3).get_fps(); ticked(10).get_fps()
ticked(11).get_fps() > 0; (c := T.Clock(), T.wait(5), c.tick() == c.get_rawtime() == c.get_time() >= 5)[2]
(c := T.Clock(), sum(range(500_000)), c.tick(10), c.get_rawtime() > 0)[3]; time.sleep(-1); time.sleep("1")
time.sleep(float("nan")); time.sleep(Fraction(1, 999)); time.sleep(seconds=0); time.sleep(np.float64(0.001))
time.sleep(float("inf")); time.time(1); time.localtime(seconds=0); time.gmtime(0)[:3]
"""
EVENT = """
E.get(-1); E.get(1 << 16); E.get("a"); E.get(1.0); E.get({U}); E.get([U, "a"]); E.get([[U]]); E.get(iter([U]))
E.get(np.int64(U)); E.get([np.int64(U)]); E.get(np.array([U])); E.get([float(U)]); E.get([]); E.get(range(U, U + 2))
E.get(U, exclude=U + 1); E.get(exclude=-1); E.get(type=U); E.get(eventtype=U, pump=False); E.get(Kind.MINE)
E.peek(-1); E.peek("a"); E.peek([]); E.peek(U); E.clear(1 << 20); E.clear({U}); E.clear(()); E.pump(1); E.poll(1)
E.wait(1.5); E.wait("1"); E.wait(None); (E.post(Ev(U)), type(E.wait(timeout=-1))); E.clear(U); E.post(1); E.post(None)
E.post(); E.post(event=Ev(U)); E.set_blocked(-1); E.set_blocked({U}); E.set_blocked()
posted(U + 1, U, U + 1) and kinds(E.get([U, U + 1])); posted(U + 1, U) and kinds(E.get([U, U, U + 1]))
(E.post(e := Ev(U, a=1)), [(each is e, each == e, each.dict is e.dict) for each in E.get(U)])
(E.post(type("Mine", (E.EventType,), {})(U)), [type(each) is E.EventType for each in E.get(U)])
(posted(U), E.set_blocked(U), E.post(Ev(U)), E.get(U), E.set_allowed(U), E.post(Ev(U)), kinds(E.get(U)))
(E.post(Ev(P.KEYDOWN, key=P.K_a)), len(E.get(P.KEYDOWN)), K.get_pressed()[P.K_a]); E.set_grab()
(E.set_grab("yes"), E.set_grab([]), E.get_grab()); E.get_grab(1)
"""
KEY = """
type(K.get_pressed()) is K.ScancodeWrapper; len(K.get_pressed()); K.get_pressed()[P.K_w]; K.get_pressed()[P.K_UP]
K.get_pressed()["w"]; K.get_pressed()[None]; K.get_pressed()[1.0]; K.get_pressed()[1:5]; K.get_pressed()[-1]
K.get_pressed()[np.int64(97)]; any(K.get_pressed()); True in K.get_pressed(); K.get_pressed(1)
len(copy.copy(K.get_pressed())); K.get_just_pressed()["w"]; K.get_just_released()[P.K_w]; K.set_mods("a")
K.set_mods(1.0); K.set_mods(); (K.set_mods(P.KMOD_LALT), K.get_mods(), K.set_mods(0)); K.get_mods(1)
K.start_text_input(1); K.stop_text_input(); K.start_text_input()
"""
MOUSE = """
M.get_pressed(); M.get_pressed(5); M.get_pressed(4); M.get_pressed(3.0); M.get_pressed("3")
M.get_pressed(num_buttons=5); M.get_pressed(desktop=False); M.get_pos(1, 2); len(M.get_pos(desktop=False))
M.get_rel(1); M.get_just_pressed(); M.set_pos(); M.set_pos(1); M.set_pos((1,)); M.set_pos(1, 2, 3)
M.set_pos("a", "b"); M.set_pos(None); M.set_pos(x=1, y=1); M.set_pos(1.5, 2.5); M.set_pos([1, 2])
M.set_pos(P.Vector2(1, 2)); M.set_pos(np.array([1, 2])); M.set_pos([(1, 2)]); M.set_visible(None); M.set_visible("a")
M.set_visible(0.5); M.set_visible(); M.set_visible(value=1)
(M.set_visible(0), M.get_visible(), M.set_visible(True), M.get_visible())
(M.set_relative_mode(True), M.get_visible(), M.set_visible(True), M.get_relative_mode()); M.set_cursor()
M.set_cursor("a"); M.set_cursor(99); M.set_cursor(-1); M.set_cursor(P.SYSTEM_CURSOR_HAND); M.get_cursor().data
M.set_cursor(*P.cursors.arrow); M.get_cursor().type; M.set_cursor((7, 8), (0, 0), (0,) * 7, (0,) * 7)
M.set_cursor((8, 8), (0, 0), (0,), (0,)); M.set_cursor((8, 1), (0, 0), ("a",), ("a",)); M.set_cursor((0, 0), "a")
M.set_cursor((9, 9), P.Surface((8, 8))); M.set_cursor((1, 1), P.Surface((8, 8))); M.set_system_cursor(1.0)
"""
DISPLAY = """
D.update(None); D.update([]); D.update(1); D.update(1, 2); D.update("a"); D.update(D.get_surface()); D.update([1])
D.update(0, 0, 4, 4); D.update((0, 0), (4, 4)); D.update([R, None]); D.update(R, R); D.update([R, "a"])
D.update(None, 1); D.update(each for each in [R]); D.update(np.array([[0, 0, 4, 4]] * 3))
D.update(np.array([0, 0, 4, 4])); D.update([R] * 4); D.update((0.5, 0, 4, 4)); D.update((9, 9, -4, -4))
D.update((500, 500, 4, 4)); D.update(rectangle=R); D.flip(1); D.set_caption(1); D.set_caption()
D.set_caption(title="a"); (D.set_caption("a", "b"), D.get_caption()); D.set_icon(1); D.set_icon(None)
D.set_icon(P.Surface((4, 4))); D.get_active(); D.is_fullscreen(); D.is_vsync(); D.set_mode(64, 48); D.set_mode("a")
D.set_mode((-1, 5)); D.set_mode((5,)); D.set_mode(None); D.set_mode((64, 48), "a"); D.set_mode((64, 48), 1.0)
D.set_mode((64, 48), depth="a"); D.set_mode((64, 48), vsync="a"); D.set_mode((64, 48), display=0.0)
D.set_mode(5, P.FULLSCREEN); D.set_mode((0, 0), P.SCALED); D.set_mode(P.Vector2(64, 48)).get_size()
D.set_mode((64.5, 48.5)).get_size(); D.set_mode(size=[64, 48], flags=P.RESIZABLE).get_flags() & P.RESIZABLE
D.message_box(); D.message_box(1); D.message_box("a", 1); D.message_box("a", message_type="b")
D.message_box("a", buttons=()); D.message_box("a", buttons="b"); D.message_box("a", return_button=1)
D.message_box("a", escape_button="b"); D.message_box("a", parent_window=1); D.message_box("a", buttons=(1,))
D.message_box("a", colour=1); D.set_mode((640, 480), P.FULLSCREEN).get_flags() & P.FULLSCREEN != 0; D.quit()
D.set_mode((64, 48), P.SCALED) and isinstance(video.Window.from_display_module(), video.Window)
(video.Window.from_display_module().size and None, E.clear())
(r := video.Renderer.from_window(video.Window.from_display_module()), r.present(), isinstance(r, video.Renderer))[1:]
video.Renderer(video.Window("a", (8, 8)), -1, -1, False, True).present(); video.Renderer(1); video.Window(1)
P.Window(size=(8, 8)).flip(); P.Window(size=(8, 8)).set_icon(1); P.Window(colour=1); P.Window.__name__
isinstance(P.font.SysFont(None, 9), P.font.FontType); isinstance(1, P.font.Font); P.font.Font(None, "a")
isinstance(P.font.Font(None, 9), type("Mine", (P.font.Font,), {})); type("Mine", (P.font.Font, abc.ABC), {}).__name__
"""
JOYSTICK = """
J.get_count(); J.get_count(1); J.Joystick(1); J.Joystick(-1); J.Joystick("0"); J.Joystick(0.0); J.Joystick()
J.Joystick(id=0); (pad := J.Joystick(0)) is J.Joystick(0); isinstance(pad, J.JoystickType); setattr(pad, "x", 1)
pad.get_numaxes(); pad.get_axis(0); pad.get_axis(6); pad.get_axis(-1); pad.get_axis(0.0); pad.get_axis("a")
pad.get_axis(axis=0); pad.get_button(0); pad.get_button(11); pad.get_hat(0); pad.get_hat(1); pad.get_ball(0)
pad.get_numballs(); pad.rumble("a", 1, 1); pad.rumble(1, 1, 1.5); pad.rumble(1, 1); pad.rumble(1, 1, 1); pad.quit()
pad.get_init(); pad.get_axis(0); pad.get_numhats(); pad.get_instance_id(); pad.init(); pad.get_button(0); J.quit()
pad.get_init(); pad.get_button(0); pad.quit(); J.get_count()
"""

GAME = """
import abc, copy, ctypes, enum, json, sys, time, warnings
from fractions import Fraction
import numpy as np
import pygame
from pygame._sdl2 import video

warnings.simplefilter("ignore")
P, D, E, J, K, M, T = pygame, pygame.display, pygame.event, pygame.joystick, pygame.key, pygame.mouse, pygame.time
Ev, U, R = E.Event, pygame.USEREVENT, pygame.Rect(0, 0, 4, 4)
Kind = enum.IntEnum("Kind", {"MINE": U + 5})

def ticked(times):
    clock = T.Clock()
    for _ in range(times):
        clock.tick(200)
    return clock

def posted(*types):
    return [E.post(Ev(kind)) for kind in types]

def opening():
    return sorted({event.type for event in E.get()} & {P.WINDOWSHOWN, P.WINDOWEXPOSED, P.VIDEOEXPOSE})

def kinds(events):
    return [event.type - U for event in events]

def plug_in():
    if sys.argv[1] == "bare.json":  # Hosted, the pad is one of the engine's, with as many controls.
        sdl = ctypes.CDLL("SDL2" if sys.platform == "win32" else pygame.base.__file__)  # the SDL that pygame uses
        sdl.SDL_JoystickAttachVirtual(0, 6, 11, 1)

outcomes = []
for call in json.load(open("calls.json")):
    try:
        outcomes.append([call, repr(eval(call))])
    except Exception as error:
        outcomes.append([call, f"raises {type(error).__name__}"])
with open(sys.argv[1], "w") as file:
    json.dump(outcomes, file)
"""


def test_calls_give_the_same_values_and_errors_bare_and_hosted(write):
    tables = BEFORE_INIT, WITHOUT_A_WINDOW, TIME, EVENT, KEY, MOUSE, DISPLAY, "plug_in()", JOYSTICK
    calls = [call for table in tables for line in table.strip().splitlines() for call in line.split("; ")]
    write(json.dumps(calls), "calls.json")
    game = write(GAME)
    drivers = {"SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
    subprocess.run([GAME_PYTHON, game, "bare.json"], env=os.environ | drivers, check=True, timeout=TIMEOUT_SECONDS)
    done = run(game, "--headless", "+set in_gamepads 1", "+step 2000", "--", "hosted.json")
    assert Path("hosted.json").exists(), done.stderr
    bare, hosted = (json.loads(Path(name).read_text()) for name in ("bare.json", "hosted.json"))
    assert hosted == bare
    assert not {"raises SyntaxError", "raises NameError"} & {outcome for _, outcome in bare}
