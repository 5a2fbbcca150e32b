// Reads the levels of a source's pyramid.

// The level of a blur that is being drawn.
fn blur_level() -> u32 {
    return select(0u, uniforms.level, IS_COARSE);
}

fn level_scale() -> f32 {
    return 1.0 / f32(1u << blur_level());
}

struct Folded {
    // In samples of the source.
    from_corner: vec2f,
    // -1 where the picture is mirrored, and else 1.
    sense: vec2f,
}

// A level's size is rounded up, so the picture's repeats are taken off before a level is read.
fn fold_position(position: vec2f) -> Folded {
    let whole = floor(position + 0.5);
    let folded = fold(vec4f(whole, whole + 0.25), source_size.xyxy);
    let sense = select(vec2f(1.0), vec2f(-1.0), folded.zw < folded.xy);
    return Folded(folded.xy + (position - whole) * sense + 0.5, sense);
}

// `position` is in samples of the level, which lies where the engine's shader/pyramid.rs puts it.
fn read_level(position: vec2f, level: u32) -> vec4f {
    let size = vec2i(source_size);
    let coarse = vec2i(size.x - ((2 * size.x) >> level) + i32(level), source_first.y + size.y);
    return bilinear(position, select(coarse, source_first, level == 0u), vec2f(((size - 1) >> vec2u(level)) + 1));
}
