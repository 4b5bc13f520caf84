#version 330 core
// Six vertices make one quad of the draw list, which each reads for itself: an instance of only four vertices
// costs a pass through a software driver's whole pipeline.
uniform usamplerBuffer quads;  // laid out as QUAD in engine/render/draw.py
uniform sampler2D sheet;
uniform vec2 screen;

out vec2 place;  // in the texture for a sprite; in pixels from the centre for a disc
flat out vec4 bounds;  // the centres of a sprite's first and last texels; for a disc, x is the radius
flat out vec4 grid;  // the texture's size in texels, and a texel's size in the texture
flat out vec4 tint;
flat out int shape;

const int WORDS = 11;
const ivec2 CORNERS = ivec2(0x32, 0x2C);  // A bit for each vertex: (0,0) (1,0) (0,1), then (0,1) (1,0) (1,1).

uint word(int index) {
    return texelFetch(quads, gl_VertexID / 6 * WORDS + index).x;
}

vec2 pair(int index) {
    return uintBitsToFloat(uvec2(word(index), word(index + 1)));
}

void main() {
    vec2 centre = pair(0), size = pair(2), first_uv = pair(4), last_uv = pair(6), angle_and_shape = pair(8);
    vec2 corner = vec2((CORNERS >> (gl_VertexID % 6)) & 1);
    vec2 offset = (corner - 0.5) * size;
    float turn = radians(angle_and_shape.x);
    vec2 position = centre + mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * offset;
    gl_Position = vec4(position / screen * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);

    vec2 texels = vec2(textureSize(sheet, 0));
    shape = int(angle_and_shape.y);
    place = shape == 2 ? offset : mix(first_uv, last_uv, corner);
    bounds = shape == 2 ? first_uv.xxxx : vec4(first_uv * texels + 0.5, last_uv * texels - 0.5);
    grid = vec4(texels, 1.0 / texels);
    tint = vec4((uvec4(word(10)) >> uvec4(0, 8, 16, 24)) & 255u) * (1.0 / 255.0);
}
