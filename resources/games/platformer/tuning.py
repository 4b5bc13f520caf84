"""Everything that decides how Ember feels."""

from framescope.engine import Cvar

run_speed = Cvar("g_runSpeed", 190.0, min=40, max=500, group="Run", archive=True, help="Top speed, in px/s.")
acceleration = Cvar(
    "g_acceleration",
    1500.0,
    min=100,
    max=5000,
    group="Run",
    archive=True,
    help="How fast Ember speeds up and stops, in px/s². Low values feel like ice.",
)
air_control = Cvar(
    "g_airControl", 0.65, min=0, max=1, group="Run", archive=True, help="The share of that which works in the air."
)

gravity = Cvar("g_gravity", 1300.0, min=0, max=3000, group="Jump", archive=True, help="Downward pull, in px/s².")
jump_speed = Cvar("g_jumpSpeed", 470.0, min=100, max=1000, group="Jump", archive=True, help="Take-off speed, in px/s.")
fall_boost = Cvar(
    "g_fallBoost",
    1.5,
    min=1,
    max=4,
    group="Jump",
    archive=True,
    help="Multiplies gravity on the way down, and once the key is let go.",
)
air_jumps = Cvar("g_airJumps", 0, min=0, max=5, group="Jump", archive=True, help="Extra jumps in mid-air.")
coyote_ms = Cvar(
    "g_coyoteMs", 90, min=0, max=400, group="Jump", archive=True, help="How long after a ledge a jump still works."
)
buffer_ms = Cvar(
    "g_jumpBufferMs",
    110,
    min=0,
    max=400,
    group="Jump",
    archive=True,
    help="How long before landing a press still counts.",
)

sky = Cvar("g_sky", "dusk", choices=["dusk", "noon", "night"], group="Look", archive=True, help="The time of day.")
spark_color = Cvar("g_sparkColor", (255, 190, 90), group="Look", archive=True, help="The colour of Ember's sparks.")
show_trail = Cvar("g_showTrail", True, group="Look", archive=True, help="Mark where Ember was in each recent frame.")
show_boxes = Cvar("g_showHitboxes", False, group="Look", help="Outline what can collide.")
