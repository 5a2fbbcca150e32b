fn bicubic(position: vec2f, first: vec2i, size: vec2f) -> vec4f {
    let across = cubic_taps(position.x, first.x, size.x);
    let down = cubic_taps(position.y, first.y, size.y);
    let sum = down.weights.x * cubic_row(across, down.texels.x)
        + down.weights.y * cubic_row(across, down.texels.y)
        + down.weights.z * cubic_row(across, down.texels.z)
        + down.weights.w * cubic_row(across, down.texels.w);
    return with_fill(sum, dot(across.outside, vec4f(1.0)), dot(down.outside, vec4f(1.0)));
}

// Catmull-Rom.
fn cubic_taps(position: f32, first: i32, size: f32) -> Taps {
    let whole = floor(position);
    let t = position - whole;
    let u = 1.0 - t;
    let lobe = -0.5 * t * u;
    let weights = vec4f(lobe * u, (1.5 * t - 2.5) * t * t + 1.0, (1.5 * u - 2.5) * u * u + 1.0, lobe * t);
    return place(whole + vec4f(-1.0, 0.0, 1.0, 2.0), weights, vec4i(first), vec4f(size));
}

fn cubic_row(across: Taps, y: i32) -> vec4f {
    let at = across.texels;
    let w = across.weights;
    return tap(w.x, at.x, y) + tap(w.y, at.y, y) + tap(w.z, at.z, y) + tap(w.w, at.w, y);
}
