// Without anti-aliasing, a sample is read at one point.

fn read(sample: vec2u) -> vec4f {
    return interpolate(source_position(sample));
}
