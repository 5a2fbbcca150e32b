// The entry point of a compute pass that draws floats.

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    prepare();
    let sample = id.xy + vec2u(0u, uniforms.first_row);
    if all(sample < uniforms.size) {
        output_floats[sample.y * (uniforms.row_words / 4u) + sample.x] = shade(sample);
    }
}
