// WGSL's own sin and cos may be off by a pixel at 4K. These minimax polynomials are not.

// The sine and cosine of half the angle, once whole turns are taken off it.
fn half_sin_cos(turns: f32) -> vec2f {
    let rest = turns - round(turns);
    let square = rest * rest;
    // In pairs, so that fewer steps wait for each other.
    let low = vec2f(3.1415925, 1.0) + square * vec2f(-5.167707, -4.9347954);
    let high = vec2f(2.5500314, 4.058451) + square * vec2f(-0.5980452, -1.3320938);
    let fourth = square * square;
    let sum = low + fourth * (high + fourth * vec2f(0.07722013, 0.22008063));
    return vec2f(sum.x * rest, sum.y);
}

fn sine(turns: f32) -> f32 {
    let half = half_sin_cos(turns);
    return 2.0 * half.x * half.y;
}
