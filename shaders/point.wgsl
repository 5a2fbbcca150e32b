// Without anti-aliasing, a sample is read at one point.

fn read(term: u32, sample: vec2u) -> vec4f {
    return interpolate(source_of(term), source_position(term, sample));
}
