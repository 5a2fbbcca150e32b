// Without anti-aliasing, a place is read at one point.

alias Ellipse = u32;

fn measure(sample: vec2u, position: vec2f) -> Ellipse {
    return 0u;
}

fn read(sample: vec2u, ellipse: Ellipse, position: vec2f, is_blurred: bool) -> vec4f {
    if IS_COARSE {
        return read_level(fold_position(position).from_corner * level_scale() - 0.5, blur_level());
    }
    return interpolate(position);
}
