#version 330 core
in vec2 place;
flat in vec4 bounds;
flat in vec4 grid;
flat in vec4 tint;
flat in int shape;

uniform sampler2D sheet;

out vec4 pixel;

void main() {
    pixel = tint;
    if (shape == 1) {
        // Kept inside the sprite's own texels, so that its neighbours on the sheet never bleed in.
        vec2 texel = floor(clamp(place * grid.xy, bounds.xy, bounds.zw));
        // What texelFetch gives, but faster on a software driver.
        pixel *= textureLod(sheet, (texel + 0.5) * grid.zw, 0.0);
    } else if (shape == 2) {
        pixel.a *= clamp(bounds.x + 0.5 - length(place), 0.0, 1.0);
    }
}
