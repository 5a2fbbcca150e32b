// Pushes the point by eight plane waves.

fn noise(trace: ptr<function, Trace>) {
    // Loaded here and counted from a variable, so that with many terms only four take up registers.
    for (var four = term_number; four < term_number + 2u; four++) {
        trace.push += push_of(job.terms[term_number].waves[four - term_number], trace.index);
    }
}

fn push_of(waves: FourWaves, index: vec2f) -> vec2f {
    let turns = waves.phase + waves.across * index.x + waves.down * index.y;
    let heights = vec4f(sine(turns.x), sine(turns.y), sine(turns.z), sine(turns.w));
    return vec2f(dot(heights, waves.push_x), dot(heights, waves.push_y));
}
