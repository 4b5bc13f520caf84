#version 330 core
// What quad.frag gives on llvmpipe for sprites that use all of their texture, in much less time.
// A GPU may round to another texel at a boundary, so it does not use this.
in vec2 place;
flat in vec4 tint;

uniform sampler2D sheet;

out vec4 pixel;

void main() {
    pixel = tint * textureLod(sheet, place, 0.0);
}
