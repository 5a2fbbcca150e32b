// Moves the point as the displacement map says. Green moves up, and y runs down.

fn map(trace: ptr<function, Trace>) {
    let last = vec2f(textureDimensions(displacement_map)) - 1.0;
    let unbounded = subframe.map_origin + subframe.map_step * trace.index;
    let position = clamp(unbounded, vec2f(0.0), last);
    let low = floor(position);
    let high = min(low + 1.0, last);
    let t = position - low;
    let top = mix(map_texel(low.x, low.y), map_texel(high.x, low.y), t.x);
    let bottom = mix(map_texel(low.x, high.y), map_texel(high.x, high.y), t.x);
    let swing = mix(top, bottom, t.y) * (1.0 / 32767.0);
    trace.offset += subframe.displacement * swing * vec2f(1.0, -1.0);
}

// From -32767 to 32767.
fn map_texel(x: f32, y: f32) -> vec2f {
    return vec2f(textureLoad(displacement_map, vec2i(vec2f(x, y)), 0).xy) - 32768.0;
}
