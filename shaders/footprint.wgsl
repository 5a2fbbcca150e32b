// Anti-aliasing: several probes over the sample's footprint in the source.
// src/warp/footprint.rs describes the filter.

fn sample_footprint(index: vec2i) -> Value {
    let position = source_position(index);
    var long = vec2f(1.0, 0.0);
    var excess = vec2f(0.0);
    if job.max_probes.x > 0 && any(position != vec2f(index)) {
        // The Jacobian, from the neighbours in a 2x2 block. Signs cancel in the products.
        let across = position - source_position(index ^ vec2i(1, 0));
        let down = position - source_position(index ^ vec2i(0, 1));

        // The ellipse's axes are the eigenvectors of J times its transpose.
        let squares = across * across + down * down;
        let xy = across.x * across.y + down.x * down.y;
        let lean = 0.5 * (squares.x - squares.y);
        let spread = length(vec2f(lean, xy));
        let larger = abs(lean) + spread + 1e-9;
        long = normalize(select(vec2f(xy, larger), vec2f(larger, xy), lean >= 0.0));
        excess = 0.5 * (squares.x + squares.y) + vec2f(spread, -spread) - 1.0;
    }

    // From here on, x is along the long axis and y along the short one.
    let least = vec2f(job.probe_spacing);
    let reach = max(job.probe_reach * sqrt(max(excess, vec2f(0.0))), least);
    let spacing = max(reach / vec2f(job.max_probes + 1), least);
    let probes = clamp(vec2i(ceil(reach / least)) - 1, vec2i(0), job.max_probes);
    var sum = Value();
    var total = 0.0;
    for (var y = -probes.y; y <= probes.y; y++) {
        for (var x = -probes.x; x <= probes.x; x++) {
            let distance = vec2f(vec2i(x, y)) * spacing;
            let bell = max(1.0 - distance * distance / (reach * reach), vec2f(0.0));
            let weight = bell.x * bell.x * bell.y * bell.y;
            let offset = distance.x * long + distance.y * vec2f(-long.y, long.x);
            sum = add_weighted(sum, sample(position + offset), weight);
            total += weight;
        }
    }
    return add_weighted(Value(), sum, 1.0 / total);
}
