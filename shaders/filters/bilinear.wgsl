fn interpolate(source: Source, position: vec2f) -> vec4f {
    let whole = floor(position);
    let t = position - whole;
    // Left, top, right and bottom.
    let taps = place(vec4f(whole, whole + 1.0), vec4f(1.0 - t, t), source.first.xyxy, source.size.xyxy);
    let at = taps.texels;
    let w = taps.weights;
    let top = w.x * tap(at.x, at.y) + w.z * tap(at.z, at.y);
    let bottom = w.x * tap(at.x, at.w) + w.z * tap(at.z, at.w);
    let outside = taps.outside.xy + taps.outside.zw;
    return with_fill(w.y * top + w.w * bottom, outside.x, outside.y);
}
