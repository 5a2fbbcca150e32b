// Turns the point by the angle that a file in modes/ gives.

struct Turn {
    // The frame's angle in turns.
    turns: f32,
    // The point's two parts, and its distance from the centre.
    coarse: vec2f,
    fine: vec2f,
    distance: f32,
    // The argument of the mode's falloff.
    way_out: f32,
}

fn turn(trace: ptr<function, Trace>) {
    let p = trace.coarse + trace.fine;
    let distance = length(p);
    let half = half_sin_cos(turns_at(Turn(
        term.coarse_turns + term.fine_turns,
        trace.coarse,
        trace.fine,
        distance,
        distance * term.falloff,
    )));
    trace.push += 2.0 * half.x * (half.y * vec2f(p.y, -p.x) - half.x * p);
}
