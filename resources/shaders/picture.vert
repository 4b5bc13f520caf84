#version 330 core
// Fills the GL viewport with the game's picture.
uniform bool top_row_first;

out vec2 place;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
    place = vec2(corner.x, top_row_first ? 1.0 - corner.y : corner.y);
}
