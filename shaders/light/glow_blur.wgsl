// The glow's second step: a Gaussian along one axis of the nodes. Its scale cancels later.

fn shade(node: vec2u) -> vec4f {
    let axis = uniforms.axis;
    let own = dot(vec2i(node), axis);
    let last = dot(vec2i(uniforms.size), axis) - 1;
    var sum = vec4f();
    for (var index = own - uniforms.reach; index <= own + uniforms.reach; index++) {
        let mirrored = last - abs(abs(index) % (2 * last) - last);
        let away = f32(index - own);
        sum += exp2(-uniforms.falloff * away * away) * load_floats(vec2i(node) + (mirrored - own) * axis);
    }
    return sum;
}
