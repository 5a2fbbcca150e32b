fn bilinear(position: vec2f, first: vec2i, size: vec2f) -> vec4f {
    let whole = floor(position);
    let t = position - whole;
    // Left, top, right and bottom.
    let taps = place(vec4f(whole, whole + 1.0), vec4f(1.0 - t, t), first.xyxy, size.xyxy);
    let at = taps.texels;
    let w = taps.weights.xzxz * taps.weights.yyww;
    let top = tap(w.x, at.x, at.y) + tap(w.y, at.z, at.y);
    let bottom = tap(w.z, at.x, at.w) + tap(w.w, at.z, at.w);
    let outside = taps.outside.xy + taps.outside.zw;
    return with_fill(top + bottom, outside.x, outside.y);
}
