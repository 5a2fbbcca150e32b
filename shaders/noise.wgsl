// The noise's part in stage one, in samples.

fn noise_push(index: vec2f) -> vec2f {
    var push = vec2f(0.0);
    for (var i = 0u; i < job.wave_count; i++) {
        let wave = job.waves[i];
        push += wave.amplitude * sine(dot(wave.frequency, index) + wave.phase.x);
    }
    return push;
}
