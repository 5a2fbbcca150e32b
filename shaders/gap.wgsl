// Measures the gap between the subframes of a blur, as the engine's warp/layer.rs describes.

// At the first subframe of each layer, sets what `read` goes by for all its subframes.
fn measure_gap(sample: vec2u, number: u32) {
    let pairs = uniforms.subframes[number].gap_pairs;
    if pairs.x == 0u {
        return;
    }
    own_smear = gap(sample, pairs) / SHARP_GAP;
    smear = own_smear;
    if ANTIALIASES {
        smear = gap(sample & vec2u(~1u), pairs) / SHARP_GAP;
    }
    smear_per_reach = select(0.0, 1.0 / BLURRED_REACH, (pairs.x >> 24u) > 1u);
}

fn gap(sample: vec2u, pairs: vec2u) -> f32 {
    var longest = vec2f();
    var step = vec2f();
    // The bytes of x and y give a pair each, and the last of x the count of subframes.
    for (var rest = pairs; rest.x > 0xffu; rest >>= vec2u(8u)) {
        longest = select(longest, step, dot(step, step) >= dot(longest, longest));
        take_subframe(rest.x & 0xffu);
        step = source_position(sample);
        take_subframe(rest.y & 0xffu);
        step -= source_position(sample);
    }
    let cell = f32(pairs.x >> 24u) * abs(longest.x * step.y - longest.y * step.x);
    return max(length(longest) + length(step), sqrt(cell));
}
