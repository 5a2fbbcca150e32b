// The entry point of a fragment pass that draws floats. They go as bits, which OpenGL ES 3.0 can draw.

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4u {
    prepare();
    return bitcast<vec4u>(shade(vec2u(position.xy)));
}
