// Moves the point as the program of a warp and a formula says. Where that is undefined, it stays.

const TAU = 6.283185307179586;
// Units. An offset of more could overflow in later stages.
const FAR = 1e6;

fn distortion(trace: ptr<function, Trace>) {
    let found = offset_at(trace.coarse + trace.fine);
    // By its bits, as a compiler may assume that every number is finite.
    let exponents = vec2u(0x7f800000u);
    let is_finite = all((bitcast<vec2u>(found) & exponents) != exponents);
    is_undefined |= !is_finite;
    let offset = select(vec2f(0.0), clamp(found, vec2f(-FAR), vec2f(FAR)), is_finite);
    trace.fine += offset;
    trace.offset += offset;
}

// A neighbour carries on as the sample does, so that a jump between them is not seen as a squeeze.
fn hold(held: ptr<private, f32>, value: f32) -> f32 {
    *held = select(value, *held, is_neighbour);
    return *held;
}

fn hold_angle(held: ptr<private, f32>, angle: f32) -> f32 {
    return angle + TAU * round((hold(held, angle) - angle) * (1.0 / TAU));
}

// A GPU's division can miss a whole quotient, which `floor` would then get wrong.
fn divide(dividend: f32, divisor: f32) -> f32 {
    let quotient = dividend / divisor;
    return select(quotient, round(quotient), round(quotient) * divisor == dividend);
}

// WGSL's own atan2 may be off by a pixel at 1080p.
fn angle_of(y: f32, x: f32) -> f32 {
    let ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30);
    let square = ratio * ratio;
    let fourth = square * square;
    let pairs = vec4f(ARCTANGENT[0], ARCTANGENT[2], ARCTANGENT[4], ARCTANGENT[6])
        + square * vec4f(ARCTANGENT[1], ARCTANGENT[3], ARCTANGENT[5], ARCTANGENT[7]);
    var angle = ratio * (pairs.x + fourth * (pairs.y + fourth * (pairs.z + fourth * pairs.w)));
    angle = select(angle, 0.25 * TAU - angle, abs(y) > abs(x));
    angle = select(angle, 0.5 * TAU - angle, x < 0.0);
    return select(angle, -angle, y < 0.0);
}
