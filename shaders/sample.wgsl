// Stage two: filters the layer at a position. It knows no effect.
// Filtering is by hand, since samplers may have as few as four bits between texels.

// In the order of `Edge` in src/warp/params.rs.
const MIRROR = 1u;
const WRAP = 2u;
const COLOR = 3u;

// Where the alpha that weights the colour is found.
const UNWEIGHTED = 0u;
const BY_CHANNEL = 1u;
const BY_PLANE = 2u;

// Channels times their alpha, and that alpha, which is 1 for an unweighted layer.
struct Value {
    channels: vec4f,
    alpha: f32,
}

fn add_weighted(sum: Value, value: Value, weight: f32) -> Value {
    return Value(sum.channels + weight * value.channels, sum.alpha + weight * value.alpha);
}

fn fill() -> Value {
    return Value(job.fill, job.fill_alpha);
}

fn sample(unbounded: vec2f) -> Value {
    let position = clamp(unbounded, vec2f(-1e9), vec2f(1e9));
    let whole = floor(position + select(0.0, 0.5, job.taps == 1));
    let first = vec2i(whole) - (job.taps - 1) / 2;
    let across = weights(position.x - whole.x);
    let down = weights(position.y - whole.y);
    var sum = Value();
    for (var y = 0; y < job.taps; y++) {
        for (var x = 0; x < job.taps; x++) {
            sum = add_weighted(sum, tap(first + vec2i(x, y)), across[x] * down[y]);
        }
    }
    return sum;
}

// The filter's weights for a position that is the fraction `t` past a sample.
fn weights(t: f32) -> vec4f {
    let u = 1.0 - t;
    switch job.taps {
        case 1: { return vec4f(1.0); }
        case 2: { return vec4f(u, t, 0.0, 0.0); }
        default: {
            let lobe = -0.5 * t * u;
            return vec4f(lobe * u, (1.5 * t - 2.5) * t * t + 1.0, (1.5 * u - 2.5) * u * u + 1.0, lobe * t);
        }
    }
}

fn tap(index: vec2i) -> Value {
    var folded = index;
    if job.edge == WRAP {
        folded = modulo(index, job.size);
    } else if job.edge == MIRROR {
        let rest = modulo(index, 2 * job.size);
        folded = min(rest, 2 * job.size - 1 - rest);
    }
    let inside = clamp(folded, vec2i(0), job.size - 1);
    if job.edge == COLOR && any(inside != index) {
        return fill();
    }

    let texel = vec2i(inside.x, inside.y * job.fields + job.field);
    let channels = load_channels(texel);
    switch job.weighting {
        case BY_CHANNEL: {
            let alpha = max(dot(channels, job.alpha_channel), job.min_alpha);
            return Value(channels * alpha, alpha);
        }
        case BY_PLANE: {
            let alpha = max(f32(textureLoad(alpha_plane, texel, 0).x), job.min_alpha);
            return Value(channels * alpha, alpha);
        }
        default: { return Value(channels, 1.0); }
    }
}

// Only non-negative numbers meet `%`, on which drivers disagree otherwise.
fn modulo(index: vec2i, period: vec2i) -> vec2i {
    let negative = index < vec2i(0);
    let rest = vec2i(vec2u(select(index, -1 - index, negative)) % vec2u(period));
    return select(rest, period - 1 - rest, negative);
}

fn load_channels(texel: vec2i) -> vec4f {
    // No texture format has three channels, so such a plane has one and is three times as wide.
    if job.channels == 3u {
        let first = vec2i(3 * texel.x, texel.y);
        return vec4f(vec4u(
            textureLoad(input, first, 0).x,
            textureLoad(input, first + vec2i(1, 0), 0).x,
            textureLoad(input, first + vec2i(2, 0), 0).x,
            0u,
        ));
    }
    return vec4f(in_stored_order(textureLoad(input, texel, 0)));
}

fn in_stored_order(codes: vec4u) -> vec4u {
    let swapped = (codes >> vec4u(8u)) | ((codes & vec4u(0xffu)) << vec4u(8u));
    return select(codes, swapped, job.big_endian != 0u);
}
