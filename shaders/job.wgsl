// What one dispatch does: one field of one layer. The twin of `Job` in src/gpu/job.rs.

struct Wave {
    frequency: vec2f, // turns per sample
    amplitude: vec2f, // samples
    phase: vec4f,     // turns at the first sample, in x
}

struct Job {
    // From sample indices to units. The coarse parts have so few bits that their sums are exact.
    coarse_origin: vec2f,
    coarse_step: vec2f,
    fine_origin: vec2f,
    fine_step: vec2f,
    // From sample indices to those of the displacement map.
    map_origin: vec2f,
    map_step: vec2f,
    samples_per_unit: vec2f,
    size: vec2i,

    fill: vec4f,          // by channel
    written: vec4u,       // by channel: 1, or 0 if it belongs to another layer
    alpha_channel: vec4f, // 1 in the channel that weights the others

    coarse_turns: f32,
    fine_turns: f32,
    falloff: f32,
    displacement: f32,

    mode: u32,
    wave_count: u32,
    taps: i32,
    edge: u32,

    field: i32,
    fields: i32,
    weighting: u32,
    fade: f32,

    channels: u32,
    sample_bytes: u32,
    max_code: f32,
    shift: u32,

    big_endian: u32,
    row_words: u32,
    fill_alpha: f32,
    min_alpha: f32,

    max_probes: vec2i, // zero without anti-aliasing
    probe_reach: f32,
    probe_spacing: f32,

    waves: array<Wave, 8>,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var input: texture_2d<u32>;
@group(0) @binding(2) var alpha_plane: texture_2d<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var displacement_map: texture_2d<u32>;
