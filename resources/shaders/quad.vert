#version 330 core
// One instance is one quad of the draw list, laid out as QUAD in engine/render/draw.py.
layout(location = 0) in vec4 centre_and_size;
layout(location = 1) in vec4 uv_bounds;
layout(location = 2) in vec2 angle_and_shape;
layout(location = 3) in vec4 color;

uniform vec2 screen;

out vec2 place;  // in the texture for a sprite; in pixels from the centre for a disc
flat out vec4 bounds;
flat out vec4 tint;
flat out int shape;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 offset = (corner - 0.5) * centre_and_size.zw;
    float turn = radians(angle_and_shape.x);
    vec2 position = centre_and_size.xy + mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * offset;
    gl_Position = vec4(position / screen * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);

    shape = int(angle_and_shape.y);
    place = shape == 2 ? offset : mix(uv_bounds.xy, uv_bounds.zw, corner);
    bounds = uv_bounds;
    tint = color;
}
