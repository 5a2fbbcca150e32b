// Anti-aliasing: several probes over the sample's footprint in the source.
// src/warp/footprint.rs describes the filter.

fn read(sample: vec2u) -> vec4f {
    let position = source_position(sample);
    // The Jacobian, from the neighbours in a 2x2 block. Signs cancel in the products.
    let bound = vec2f(MAX_SLOPE);
    let across = clamp(position - source_position(sample ^ vec2u(1, 0)), -bound, bound);
    let down = clamp(position - source_position(sample ^ vec2u(0, 1)), -bound, bound);

    // The ellipse's axes are the eigenvectors of J times its transpose.
    let squares = across * across + down * down;
    let xy = across.x * across.y + down.x * down.y;
    let lean = 0.5 * (squares.x - squares.y);
    let spread = length(vec2f(lean, xy));
    let larger = abs(lean) + spread + 1e-9;
    let long = normalize(select(vec2f(xy, larger), vec2f(larger, xy), lean >= 0.0));
    let stretch = 0.5 * (squares.x + squares.y) + vec2f(spread, -spread);
    let excess = select(stretch - 1.0, vec2f(0.0), all(position == vec2f(sample)));

    // From here on, x is along the long axis and y along the short one.
    let least = vec2f(SPACING);
    let reach = max(REACH * sqrt(max(excess, vec2f(0.0))), least);
    let spacing = max(reach / vec2f(MAX_PROBES + 1), least);
    let probes = clamp(vec2i(ceil(reach / least)) - 1, vec2i(0), MAX_PROBES);
    var sum = vec4f();
    var total = 0.0;
    for (var y = -probes.y; y <= probes.y; y++) {
        for (var x = -probes.x; x <= probes.x; x++) {
            let distance = vec2f(vec2i(x, y)) * spacing;
            let bell = max(1.0 - distance * distance / (reach * reach), vec2f(0.0));
            let weight = bell.x * bell.x * bell.y * bell.y;
            let offset = distance.x * long + distance.y * vec2f(-long.y, long.x);
            sum += weight * interpolate(position + offset);
            total += weight;
        }
    }
    return sum / total;
}
