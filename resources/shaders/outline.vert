#version 330 core
// Laid out as VERTEX in widgets/outlines.py.
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 color;

uniform vec2 area;

flat out vec4 tint;

void main() {
    gl_Position = vec4(place / area * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    tint = color;
}
