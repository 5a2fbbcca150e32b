// Moves the point as the map says. The engine's warp/map_stage.rs describes the terms.

fn map(trace: ptr<function, Trace>) {
    let last = vec2f(textureDimensions(map_words) / vec2u(1u, select(1u, 2u, MAP_HAS_FLOATS))) - 1.0;
    let unbounded = uniforms.map_origin + uniforms.map_step * trace.index;
    let position = clamp(unbounded, vec2f(0.0), last);
    let low = floor(position);
    let high = min(low + 1.0, last);
    let t = position - low;
    let top = mix(map_texel(low.x, low.y), map_texel(high.x, low.y), t.x);
    let bottom = mix(map_texel(low.x, high.y), map_texel(high.x, high.y), t.x);
    let drift = subframe.drift_origin + subframe.drift_step * clamp(unbounded, vec2f(-0.5), last + 0.5);
    trace.offset += subframe.map_gain * mix(top, bottom, t.y) + drift;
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
