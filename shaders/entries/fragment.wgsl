// The entry point of a fragment pass that draws 8-bit RGBA.

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    prepare();
    return floor(shade(vec2u(position.xy)) + 0.5) * (1.0 / 255.0);
}
