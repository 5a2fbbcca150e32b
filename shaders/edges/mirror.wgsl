const SHOWS_FILL = false;

fn fold(indices: vec4f, size: vec4f) -> vec4f {
    let rest = modulo(indices, 2.0 * size);
    return min(rest, 2.0 * size - 1.0 - rest);
}
