// Pushes the point by eight plane waves.

// They are loaded here, as keeping them in `term` would take too many registers.
fn noise(trace: ptr<function, Trace>) {
    trace.push += push_of(job.terms[term_number].waves[0], trace.index);
    trace.push += push_of(job.terms[term_number].waves[1], trace.index);
}

fn push_of(waves: FourWaves, index: vec2f) -> vec2f {
    let turns = waves.phase + waves.across * index.x + waves.down * index.y;
    let heights = vec4f(sine(turns.x), sine(turns.y), sine(turns.z), sine(turns.w));
    return vec2f(dot(heights, waves.push_x), dot(heights, waves.push_y));
}
