// Mixes the effect with the untouched sources, as the engine's warp/region.rs describes it.
// With its uniforms at zero, every sample takes all of the effect.

fn within_region(sample: vec2u) -> vec4f {
    let index = vec2f(sample);
    let way = saturate((1.0 - length(uniforms.disc_origin + uniforms.disc_step * index)) / RIM);
    let inside = mask_value(index) * way * way * (3.0 - 2.0 * way);
    let share = abs(uniforms.inversion - inside);
    var sum = vec4f();
    if share > 0.0 {
        sum = share * sum_layers(sample);
    }
    if share < 1.0 {
        sum += (1.0 - share) * (untouched(index, 0u) + select(vec4f(), untouched(index, 1u), HAS_MANY_SUBFRAMES));
    }
    return sum;
}

fn mask_value(index: vec2f) -> f32 {
    let position = clamp(uniforms.mask_origin + uniforms.mask_step * index, vec2f(), uniforms.mask_last);
    let low = vec2u(position);
    let high = vec2u(ceil(position));
    let t = fract(position);
    let lefts = vec2f(mask_texel(low.x, low.y), mask_texel(low.x, high.y));
    let rights = vec2f(mask_texel(high.x, low.y), mask_texel(high.x, high.y));
    // Not `mix`, which need not give equal values back exactly.
    let rows = lefts + (rights - lefts) * t.x;
    let value = uniforms.mask_scale * (rows.x + (rows.y - rows.x) * t.y);
    return select(1.0, min(value, 1.0), uniforms.mask_scale > 0.0);
}

fn mask_texel(x: u32, y: u32) -> f32 {
    return f32((textureLoad(mask_words, vec2u(x, y >> 1u), 0).x >> (16u * (y & 1u))) & 0xffffu);
}

// A layer's source, times its weight. Only a crop that has moved makes this read between samples.
fn untouched(index: vec2f, number: u32) -> vec4f {
    let layer = uniforms.layers[number];
    let position = clamp(layer.untouched_origin + index, vec2f(), max(layer.source_size - 1.0, vec2f()));
    let at = layer.untouched_first.xyxy + vec4i(vec4f(position, ceil(position)));
    let t = fract(position);
    let w = layer.weight * vec4f(1.0 - t.x, t.x, 1.0 - t.x, t.x) * vec4f(1.0 - t.yy, t.yy);
    return tap(w.x, at.x, at.y) + tap(w.y, at.z, at.y) + tap(w.z, at.x, at.w) + tap(w.w, at.z, at.w);
}
