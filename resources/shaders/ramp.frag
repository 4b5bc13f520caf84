#version 330 core
// The picture through the gamma ramp. It is a shader of its own because a software driver pays even for a branch not taken.
in vec2 place;

uniform sampler2D picture;
uniform sampler2D ramp;  // 256 x 1

out vec4 pixel;

float shown(float channel) {
    return texelFetch(ramp, ivec2(channel * 255.0 + 0.5, 0), 0).r;
}

void main() {
    vec3 color = texture(picture, place).rgb;
    pixel = vec4(shown(color.r), shown(color.g), shown(color.b), 1.0);
}
