// The fringe and the saturation, which change a value's colour and keep its luma.
// The engine's picture/axes.rs describes their vectors.

// The means along a layer's own path, and along those of the fringe.
struct Rays {
    own: vec4f,
    red: vec4f,
    blue: vec4f,
}

fn add_to_rays(rays: ptr<function, Rays>, weights: vec4f, value: vec4f) {
    rays.own += weights.x * value;
    if HAS_FRINGE {
        rays.red += weights.y * value;
        rays.blue += weights.z * value;
    }
}

fn split(rays: Rays) -> vec4f {
    if HAS_FRINGE {
        return rays.own + excess(rays.own, rays.red, uniforms.red) * uniforms.red_tint
            + excess(rays.own, rays.blue, uniforms.blue) * uniforms.blue_tint;
    }
    return rays.own;
}

// How much more of a primary the `other` ray has.
fn excess(own: vec4f, other: vec4f, primary: vec4f) -> f32 {
    if IS_ALPHA_WEIGHTED {
        // Where the other ray is wholly transparent, its colour stays hidden.
        let alpha = max(other.w, MIN_ALPHA);
        return (dot(other, primary) * (own.w / alpha) - dot(own, primary)) * min(alpha, 1.0);
    }
    return dot(other - own, primary);
}

fn saturated(value: vec4f, saturation: f32) -> vec4f {
    let grey = dot(value, uniforms.luma) * uniforms.white + select(1.0, value.w, IS_ALPHA_WEIGHTED) * uniforms.neutral;
    return vec4f((value + (saturation - 1.0) * (value - grey)).xyz, value.w);
}
