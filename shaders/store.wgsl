// The last stage, and the entry point: fades filtered values, rounds them and writes them out.

// Four texels of any size fill whole words, so no two invocations share one.
const TEXELS = 4u;

fn resolve(filtered: Value) -> vec4u {
    let faded = add_weighted(add_weighted(Value(), filtered, 1.0 - job.fade), fill(), job.fade);
    var channels = faded.channels;
    if job.weighting != UNWEIGHTED {
        let colour = channels / max(faded.alpha, job.min_alpha);
        channels = select(colour, vec4f(faded.alpha), job.alpha_channel > vec4f(0.0));
    }
    let codes = clamp(channels / f32(1u << job.shift) + 0.5, vec4f(0.0), vec4f(job.max_code));
    return in_stored_order(vec4u(codes) << vec4u(job.shift));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let left = id.x * TEXELS;
    if any(vec2u(left, id.y) >= vec2u(job.size)) {
        return;
    }
    let bits = 8u * job.sample_bytes;
    let row = id.y * u32(job.fields) + u32(job.field);
    var at = row * job.row_words + id.x * job.channels * job.sample_bytes;
    var word = 0u;
    var written = 0u;
    var filled = 0u;
    for (var x = left; x < left + TEXELS; x++) {
        let codes = resolve(sample_footprint(vec2i(vec2u(x, id.y)))) * job.written;
        for (var channel = 0u; channel < job.channels; channel++) {
            word |= codes[channel] << filled;
            written |= (job.written[channel] * ((1u << bits) - 1u)) << filled;
            filled += bits;
            if filled == 32u {
                // In YUY2, the other bytes belong to another dispatch.
                if written != 0xffffffffu {
                    word |= output[at] & ~written;
                }
                output[at] = word;
                at++;
                word = 0u;
                written = 0u;
                filled = 0u;
            }
        }
    }
}
