// What the files in filters/ share. Nothing here knows an effect.
// Each reads at `position` from the `size` samples that start at the texel `first`.
// Filtering is by hand, since samplers may have as few as four bits between texels.

// Four taps, each along either axis, with the rule of a file in edges/ applied.
struct Taps {
    texels: vec4i,
    weights: vec4f,
    // The weights that `color` takes in place of taps outside the picture.
    outside: vec4f,
}

fn place(indices: vec4f, weights: vec4f, first: vec4i, size: vec4f) -> Taps {
    let folded = vec4i(fold(indices, size));
    let inside = clamp(folded, vec4i(0), vec4i(size) - 1);
    var taps = Taps(first + inside, weights, vec4f(0.0));
    if SHOWS_FILL {
        taps.outside = select(weights, vec4f(0.0), inside == folded);
        taps.weights -= taps.outside;
    }
    return taps;
}

// Adds `color`, given its weight along each axis.
fn with_fill(sum: vec4f, across: f32, down: f32) -> vec4f {
    if SHOWS_FILL {
        return sum + (across + down - across * down) * uniforms.fill;
    }
    return sum;
}

// By component. Weighted colour comes times its alpha.
fn tap(weight: f32, x: i32, y: i32) -> vec4f {
    let codes = load(vec2i(x, y));
    if IS_ALPHA_WEIGHTED {
        return vec4f(codes.xyz, 1.0) * (weight * max(codes.w, MIN_ALPHA));
    }
    return weight * codes;
}

// For whole numbers. The added half keeps the quotient clear of rounding.
fn modulo(indices: vec4f, period: vec4f) -> vec4f {
    return indices - period * floor((indices + 0.5) / period);
}
