#version 330 core
in vec2 place;
flat in vec4 bounds;  // a sprite's part of the texture; for a disc, x is the radius
flat in vec4 tint;
flat in int shape;

uniform sampler2D sheet;

out vec4 pixel;

void main() {
    pixel = tint;
    if (shape == 1) {
        // Kept inside the sprite's own texels, so that its neighbours on the sheet never bleed in.
        vec2 size = vec2(textureSize(sheet, 0));
        pixel *= texelFetch(sheet, ivec2(clamp(place * size, bounds.xy * size + 0.5, bounds.zw * size - 0.5)), 0);
    } else if (shape == 2) {
        pixel.a *= clamp(bounds.x + 0.5 - length(place), 0.0, 1.0);
    }
}
