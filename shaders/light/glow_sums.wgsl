// The glow's first step, as the engine's warp/glow.rs describes it: the weighted pixels round a node.

fn shade(node: vec2u) -> vec4f {
    let layer = uniforms.layers[0];
    let middle = (vec2f(node) - uniforms.node_origin) / uniforms.node_step;
    let reach = 1.0 / uniforms.node_step;
    let first = vec2i(max(ceil(middle - reach), vec2f()));
    let last = vec2i(min(floor(middle + reach), layer.source_size - 1.0));
    var sum = vec4f();
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            let pixel = vec2i(x, y);
            let shares = max(1.0 - abs(vec2f(pixel) - middle) * uniforms.node_step, vec2f());
            let chroma = min((pixel + uniforms.cropped) / vec2i(uniforms.chroma_spacing), uniforms.chroma_last);
            let codes = load_luma_grid(layer.source_first + pixel) + load_chroma_grid(uniforms.chroma_first + chroma);
            sum += vec4f(codes.xyz, 1.0) * (shares.x * shares.y * weight(codes));
        }
    }
    // The picture is mirrored at its edges, so the nodes there get as much again from outside.
    let copies = select(vec2f(1.0), vec2f(2.0), (node == vec2u()) | (node == uniforms.size - 1u));
    return sum * (copies.x * copies.y);
}

fn weight(codes: vec4f) -> f32 {
    let luma = saturate(dot(codes, uniforms.luma) * uniforms.luma_scale.x + uniforms.luma_scale.y);
    let cube = luma * luma * luma;
    return (cube * cube + MIN_WEIGHT) * select(1.0, max(codes.w, MIN_ALPHA), IS_ALPHA_WEIGHTED);
}
