const SHOWS_FILL = true;

fn fold(indices: vec4f, size: vec4f) -> vec4f {
    return indices;
}
