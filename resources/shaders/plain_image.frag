#version 330 core
// whole_image.frag, for sprites that have no tint.
in vec2 place;

uniform sampler2D sheet;

out vec4 pixel;

void main() {
    pixel = textureLod(sheet, place, 0.0);
}
