// The glow's last step: mixes the colours of the nodes into a source.

fn shade(sample: vec2u) -> vec4f {
    let at = clamp(uniforms.node_origin + uniforms.node_step * vec2f(sample), vec2f(), uniforms.last_node);
    let first = min(floor(at), uniforms.last_node - 1.0);
    let t = at - first;
    let top = mix(node_color(first), node_color(first + vec2f(1.0, 0.0)), t.x);
    let bottom = mix(node_color(first + vec2f(0.0, 1.0)), node_color(first + 1.0), t.x);
    let codes = load(uniforms.layers[0].source_first + vec2i(sample));
    return vec4f(mix(codes.xyz, mix(top, bottom, t.y), uniforms.glow_share), codes.w);
}

fn node_color(node: vec2f) -> vec3f {
    let sums = load_floats(vec2i(node));
    return sums.xyz / sums.w;
}
