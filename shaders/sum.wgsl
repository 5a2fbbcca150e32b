// The plan's weighted sum for one sample, as codes by component that are not yet rounded.

// The term that is being read, and what the sum starts from.
var<private> term: Term;
var<private> term_number: u32;
var<private> start: vec4f;

// Before any loop or branch, in which Mesa's software drivers load a uniform lane by lane.
fn prepare() {
    term = job.terms[0];
    start = job.fill_share * job.fill;
}

fn shade(sample: vec2u) -> vec4f {
    var sum = start;
    if HAS_MANY_TERMS {
        // Not a count: Mesa 22's lavapipe compiles the shader again for every dispatch, and leaks
        // it, if a branch depends only on uniforms at fixed places.
        for (var number = 0u; number < MAX_TERMS; number++) {
            gauge(sample, number);
            take_term(number);
            // What is needed only afterwards is loaded then, to spare scalar registers.
            let value = faded(sample);
            sum += job.terms[number].share * value;
            if job.terms[number].is_last != 0u {
                break;
            }
        }
    } else {
        sum += term.share * faded(sample);
    }
    if IS_ALPHA_WEIGHTED {
        return vec4f(sum.xyz * (1.0 / max(sum.w, MIN_ALPHA)), sum.w);
    }
    return sum;
}

fn take_term(number: u32) {
    term_number = number;
    term = job.terms[number];
}

// A flat fade is in the shares already.
fn faded(sample: vec2u) -> vec4f {
    let value = read(sample);
    if HAS_SHAPED_FADE {
        let own = job.terms[term_number];
        let distance = length(own.fade_origin + own.fade_step * vec2f(sample));
        let share = smoothstep(0.0, 1.0, own.fade_base + own.fade_slope * distance);
        return (1.0 - share) * value + share * job.fill;
    }
    return value;
}
