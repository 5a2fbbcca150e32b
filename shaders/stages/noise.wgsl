// Moves the point by eight plane waves.

fn noise(trace: ptr<function, Trace>) {
    // Loaded here and counted from a variable, so that with many subframes only four take up registers.
    for (var four = subframe_number; four < subframe_number + 2u; four++) {
        trace.offset += offset_of(uniforms.subframes[subframe_number].waves[four - subframe_number], trace.index);
    }
}

fn offset_of(waves: FourWaves, index: vec2f) -> vec2f {
    let turns = waves.phase + waves.across * index.x + waves.down * index.y;
    let heights = vec4f(sine(turns.x), sine(turns.y), sine(turns.z), sine(turns.w));
    return vec2f(dot(heights, waves.offset_x), dot(heights, waves.offset_y));
}
