// The plan's weighted sum for one sample, as codes by component that are not yet rounded.

// The subframe that is being read, and what the sum starts from.
var<private> subframe: SubframeUniforms;
var<private> subframe_number: u32;
var<private> start: vec4f;

// Before any loop or branch, in which Mesa's software drivers load a uniform lane by lane.
fn prepare() {
    subframe = uniforms.subframes[0];
    start = uniforms.fill_share * uniforms.fill;
}

fn shade(sample: vec2u) -> vec4f {
    var sum = start;
    if HAS_MANY_SUBFRAMES {
        // Not a count: Mesa 22's lavapipe compiles the shader again for every dispatch, and leaks
        // it, if a branch depends only on uniforms at fixed places.
        for (var number = 0u; number < MAX_SUBFRAMES; number++) {
            measure_gap(sample, number);
            take_subframe(number);
            // What is needed only afterwards is loaded then, to spare scalar registers.
            let value = faded(sample);
            sum += uniforms.subframes[number].share * value;
            if uniforms.subframes[number].is_last != 0u {
                break;
            }
        }
    } else {
        sum += subframe.share * faded(sample);
    }
    if IS_ALPHA_WEIGHTED {
        return vec4f(sum.xyz * (1.0 / max(sum.w, MIN_ALPHA)), sum.w);
    }
    return sum;
}

fn take_subframe(number: u32) {
    subframe_number = number;
    subframe = uniforms.subframes[number];
}

// A flat fade is in the shares already.
fn faded(sample: vec2u) -> vec4f {
    let value = read(sample);
    if HAS_SHAPED_FADE {
        let own = uniforms.subframes[subframe_number];
        let distance = length(own.fade_origin + own.fade_step * vec2f(sample));
        let share = smoothstep(0.0, 1.0, own.fade_base + own.fade_slope * distance);
        return (1.0 - share) * value + share * uniforms.fill;
    }
    return value;
}
