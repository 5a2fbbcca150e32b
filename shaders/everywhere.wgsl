// Without a region, every sample takes all of the effect.

fn within_region(sample: vec2u) -> vec4f {
    return sum_layers(sample);
}
