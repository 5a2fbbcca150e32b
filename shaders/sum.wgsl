// The plan's weighted sum for one sample, as codes by component that are not yet rounded.
// On a coarse level of a blur, it is one layer's value before its saturation and its fade.

// The subframe and the layer that are being read, and what the sum starts from.
var<private> subframe: SubframeUniforms;
var<private> subframe_number: u32;
var<private> source_first: vec2i;
var<private> source_size: vec2f;
var<private> first_share: f32;
var<private> start: vec4f;

// What a segment's `ending` can be.
const ENDS_LAYER = 1u;
const ENDS_PLAN = 2u;

// Before any loop or branch, in which Mesa's software drivers load a uniform lane by lane.
fn prepare() {
    take_subframe(0u);
    take_layer(0u);
    first_share = uniforms.layers[0].share;
    start = uniforms.fill_share * uniforms.fill;
}

fn take_subframe(number: u32) {
    subframe_number = number;
    subframe = uniforms.subframes[number];
}

fn take_layer(number: u32) {
    source_first = uniforms.layers[number].source_first;
    source_size = uniforms.layers[number].source_size;
}

fn shade(sample: vec2u) -> vec4f {
    let sum = within_region(sample);
    if IS_ALPHA_WEIGHTED && !IS_COARSE {
        return vec4f(sum.xyz * (1.0 / max(sum.w, MIN_ALPHA)), sum.w);
    }
    return sum;
}

fn sum_layers(sample: vec2u) -> vec4f {
    var sum = start;
    if HAS_MANY_SUBFRAMES {
        var rays = Rays();
        begin_layer();
        // Not a count: Mesa 22's lavapipe compiles the shader again for every dispatch, and leaks
        // it, if a branch depends only on uniforms at fixed places.
        for (var number = 0u; number < MAX_SEGMENTS; number++) {
            take_layer(uniforms.segments[number].layer);
            let value = read_segment(sample, number);
            // What is needed only afterwards is loaded then, to spare scalar registers.
            let segment = uniforms.segments[number];
            add_to_rays(&rays, segment.weights, value);
            if segment.ending >= ENDS_LAYER {
                let whole = end_layer(sample, segment.layer, split(rays));
                if IS_COARSE {
                    sum = whole;
                    break;
                }
                sum += uniforms.layers[segment.layer].share * finish(sample, segment.layer, whole);
                if segment.ending == ENDS_PLAN {
                    break;
                }
                rays = Rays();
                begin_layer();
            }
        }
    } else {
        sum += first_share * finish(sample, 0u, read_point(sample));
    }
    return sum;
}

fn read_point(sample: vec2u) -> vec4f {
    is_undefined = false;
    let position = source_position(sample);
    return read(sample, measure(sample, position), position, false);
}

// Applies a layer's saturation and its fade. A flat fade is in the shares already.
fn finish(sample: vec2u, layer: u32, warped: vec4f) -> vec4f {
    var value = warped;
    if HAS_SATURATION {
        value = saturated(value, uniforms.layers[layer].saturation);
    }
    if HAS_SHAPED_FADE {
        let own = uniforms.layers[layer];
        let distance = length(own.fade_origin + own.fade_step * vec2f(sample));
        let share = smoothstep(0.0, 1.0, own.fade_base + own.fade_slope * distance);
        return (1.0 - share) * value + share * uniforms.fill;
    }
    return value;
}
