const SHOWS_FILL = false;

fn fold(indices: vec4f, size: vec4f) -> vec4f {
    return modulo(indices, size);
}
