// Turns the point by the angle that a file in modes/ gives.

struct Rotation {
    // The frame's angle in turns.
    turns: f32,
    // The point's two parts, and its distance from the centre.
    coarse: vec2f,
    fine: vec2f,
    distance: f32,
    // The argument of the mode's falloff.
    way_out: f32,
}

fn rotation(trace: ptr<function, Trace>) {
    let p = trace.coarse + trace.fine;
    let distance = length(p);
    let half = half_sin_cos(turns_at(Rotation(
        subframe.coarse_turns + subframe.fine_turns,
        trace.coarse,
        trace.fine,
        distance,
        distance * subframe.falloff,
    )));
    trace.offset += 2.0 * half.x * (half.y * vec2f(p.y, -p.x) - half.x * p);
}
