// Without blur, every segment is one point.

fn begin_layer() {}

fn read_segment(sample: vec2u, number: u32) -> vec4f {
    take_subframe((uniforms.segments[number].knots & 0xffu) - 1u);
    return read_point(sample);
}

fn end_layer(sample: vec2u, layer: u32, value: vec4f) -> vec4f {
    return value;
}
