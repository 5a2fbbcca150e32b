fn nearest(position: vec2f, first: vec2i, size: vec2f) -> vec4f {
    let taps = place(floor(position + 0.5).xyxy, vec4f(1.0), first.xyxy, size.xyxy);
    let sum = tap(taps.weights.x * taps.weights.y, taps.texels.x, taps.texels.y);
    return with_fill(sum, taps.outside.x, taps.outside.y);
}
