// The mean luma of the pixels that a sample of chroma covers, which a fringe needs.

fn shade(sample: vec2u) -> vec4f {
    let layer = uniforms.layers[0];
    let spacing = vec2i(uniforms.chroma_spacing);
    let first = vec2i(sample) * spacing - uniforms.cropped;
    let last = vec2i(layer.source_size) - 1;
    let at = layer.source_first.xyxy + clamp(vec4i(first, first + spacing - 1), vec4i(), last.xyxy);
    return 0.25 * (load(at.xy) + load(at.zy) + load(at.xw) + load(at.zw));
}
