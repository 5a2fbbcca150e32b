// The plan's weighted sum for one sample, as codes by component that are not yet rounded.

fn shade(sample: vec2u) -> vec4f {
    var sum = job.fill_share * job.fill;
    if HAS_MANY_TERMS {
        // Not a count: Mesa 22's lavapipe compiles the shader again for every dispatch, and leaks
        // it, if a branch depends only on uniforms at fixed places.
        for (var term = 0u; term < MAX_TERMS; term++) {
            sum += job.terms[term].share * read(term, sample);
            if job.terms[term].is_last != 0u {
                break;
            }
        }
    } else {
        sum += job.terms[0].share * read(0u, sample);
    }
    if IS_ALPHA_WEIGHTED {
        return vec4f(sum.xyz * (1.0 / max(sum.w, MIN_ALPHA)), sum.w);
    }
    return sum;
}
