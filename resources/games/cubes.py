"""A 3D scene: with `uses_gl`, a game calls PyOpenGL itself, and what it gives `draw` goes on top."""

import ctypes
import itertools
import math
from typing import Any

import numpy as np
from OpenGL import GL
from OpenGL.GL import shaders

from framescope.engine import Cvar, Draw, Game, GameEngine

gl: Any = GL

side = Cvar("g_side", 15, min=1, max=60, help="Cubes along each side of the field.")
height = Cvar("g_waveHeight", 1.4, min=0, max=5, help="How far the wave lifts a cube.")
speed = Cvar("g_waveSpeed", 2.2, min=0, max=10, help="How fast the wave travels, in radians a second.")
crest = Cvar("g_crestColor", (255, 176, 84), help="The colour at the top of the wave.")
trough = Cvar("g_troughColor", (58, 110, 200), help="The colour at the bottom of the wave.")
fov = Cvar("cam_fov", 42.0, min=15, max=110, group="Camera", help="Vertical field of view, in degrees.")
orbit = Cvar("cam_orbit", 0.15, min=-2, max=2, group="Camera", help="How fast the camera circles by itself.")
style = Cvar("r_style", "solid", choices=["solid", "wireframe"], group="Look", help="How the faces are filled.")

VERTEX = """#version 330 core
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 normal;
uniform mat4 camera;
uniform int side;
uniform float phase, height;
uniform vec3 crest, trough;
out vec3 shade;
void main() {
    vec2 cell = vec2(gl_InstanceID % side, gl_InstanceID / side) - float(side - 1) / 2.0;
    float wave = sin(length(cell) * 0.75 - phase);
    gl_Position = camera * vec4(corner * 0.43 + vec3(cell.x, wave * height * 0.5, cell.y), 1.0);
    shade = mix(trough, crest, wave * 0.5 + 0.5) * (0.6 + 0.4 * dot(normal, normalize(vec3(0.4, 1.0, 0.25))));
}"""
FRAGMENT = """#version 330 core
in vec3 shade;
out vec4 pixel;
void main() { pixel = vec4(shade, 1.0); }"""


def cube_vertices() -> Any:
    """Return two triangles for each face of a cube. Each row is a corner and its normal."""
    rows = []
    for axis, sign in itertools.product(range(3), (-1, 1)):
        normal, across, up = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
        for a, b in ((-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)):
            rows.append([*(normal + a * across + b * up), *normal])
    return np.array(rows, np.float32)


def camera_matrix(yaw: float, pitch: float, distance: float, aspect: float) -> Any:
    """Return the projection and view of a camera that looks at the origin from DISTANCE."""
    back = np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
    right = np.array([math.cos(yaw), 0, -math.sin(yaw)])
    view = np.eye(4)
    view[:3, :3] = (right, np.cross(back, right), back)
    view[2, 3] = -distance
    zoom = 1 / math.tan(math.radians(fov.value) / 2)
    near, far = 0.5, 400.0
    projection = np.diag([zoom / aspect, zoom, (far + near) / (near - far), 0.0])
    projection[2, 3] = 2 * far * near / (near - far)
    projection[3, 2] = -1
    return (projection @ view).astype(np.float32)


class Cubes(Game):
    """A field of cubes that a wave runs through, drawn in one instanced call."""

    size = (800, 450)
    uses_gl = True

    def start(self, engine: GameEngine) -> None:
        self.yaw, self.pitch = 0.6, 0.55
        self.zoom = 1.0
        self.phase = 0.0
        gl.glBindVertexArray(gl.glGenVertexArrays(1))
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, gl.glGenBuffers(1))
        gl.glBufferData(gl.GL_ARRAY_BUFFER, cube_vertices(), gl.GL_STATIC_DRAW)
        for index in (0, 1):
            gl.glEnableVertexAttribArray(index)
            gl.glVertexAttribPointer(index, 3, gl.GL_FLOAT, False, 24, ctypes.c_void_p(12 * index))
        self.program = shaders.compileProgram(
            shaders.compileShader(VERTEX, gl.GL_VERTEX_SHADER), shaders.compileShader(FRAGMENT, gl.GL_FRAGMENT_SHADER)
        )
        gl.glUseProgram(self.program)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glClearColor(0.07, 0.08, 0.12, 1)

    def frame(self, engine: GameEngine) -> None:
        held = engine.input.held
        self.yaw += (orbit.value + 1.5 * (held("right") - held("left"))) * engine.dt
        self.pitch = min(1.5, max(0.05, self.pitch + (held("up") - held("down")) * engine.dt))
        self.zoom = min(3.0, max(0.3, self.zoom * 0.9**engine.input.wheel))
        self.phase += speed.value * engine.dt

    def render(self, draw: Draw) -> None:
        def uniform(name: str) -> Any:
            return gl.glGetUniformLocation(self.program, name)

        camera = camera_matrix(self.yaw, self.pitch, (side.value * 1.3 + 3) * self.zoom, self.size[0] / self.size[1])
        gl.glUniformMatrix4fv(uniform("camera"), 1, True, camera)
        gl.glUniform1i(uniform("side"), side.value)
        gl.glUniform1f(uniform("phase"), self.phase)
        gl.glUniform1f(uniform("height"), height.value)
        for name, color in (("crest", crest), ("trough", trough)):
            gl.glUniform3f(uniform(name), *(channel / 255 for channel in color.value))
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL if style.value == "solid" else gl.GL_LINE)
        gl.glDrawArraysInstanced(gl.GL_TRIANGLES, 0, 36, side.value**2)
        draw.text(f"{side.value**2} cubes. Arrows to orbit, wheel to zoom.", 14, 10, "#aab4c8", size=15)
