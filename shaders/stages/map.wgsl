// Moves the point as the map says. The engine's warp/map_stage.rs describes the terms.

fn map(trace: ptr<function, Trace>) {
    // Counted from a variable, so that with many subframes the map takes up scalar registers only in here.
    for (var row = subframe_number; row < subframe_number + 2u; row++) {
        trace.offset += map_row(f32(row - subframe_number), trace.index);
    }
}

// What the map's row above the sample (0) or below it (1) adds to the offset.
fn map_row(side: f32, index: vec2f) -> vec2f {
    let last = vec2f(textureDimensions(map_words) / vec2u(1u, select(1u, 2u, MAP_HAS_FLOATS))) - 1.0;
    let unbounded = uniforms.map_origin + uniforms.map_step * index;
    let position = clamp(unbounded, vec2f(0.0), last);
    let low = floor(position);
    let high = min(low + vec2f(1.0, side), last);
    let t = position - low;
    let value = mix(map_texel(low.x, high.y), map_texel(high.x, high.y), t.x);
    let terms = &uniforms.subframes[subframe_number];
    let drift = terms.drift_origin + terms.drift_step * clamp(unbounded, vec2f(-0.5), last + 0.5);
    return abs(1.0 - side - t.y) * (terms.map_gain * value + drift);
}

// Red and green, from the neutral value.
fn map_texel(x: f32, y: f32) -> vec2f {
    let at = vec2i(vec2f(x, y));
    if MAP_HAS_FLOATS {
        let red = textureLoad(map_words, vec2i(at.x, 2 * at.y), 0).x;
        let green = textureLoad(map_words, vec2i(at.x, 2 * at.y + 1), 0).x;
        return bitcast<vec2f>(vec2u(red, green)) - NEUTRAL;
    }
    let word = textureLoad(map_words, at, 0).x;
    return vec2f(vec2u(word & 0xffffu, word >> 16u)) - NEUTRAL;
}
