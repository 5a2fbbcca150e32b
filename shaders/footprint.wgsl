// Anti-aliasing: several probes over the sample's footprint in the source.
// The engine's warp/footprint.rs describes the filter.

struct Line {
    // From the place that is read.
    middle: vec2f,
    // Both parts lie between -1 and 1.
    direction: vec2f,
    // From the middle to that of the sample's bell, over the reach.
    along: f32,
}

struct Ellipse {
    // Along the long axis and the short one, in samples.
    reach: vec2f,
    own: Line,
    shared_line: Line,
    // How far the block is from lying on its shared line, over what level 0 allows.
    misfit: f32,
}

fn read(sample: vec2u, measured: Ellipse, position: vec2f, is_blurred: bool) -> vec4f {
    var ellipse = measured;
    // Such a sample keeps every bit, even if others in its block are squeezed.
    let is_unmoved = all(position == vec2f(sample) - vec2f(uniforms.lead, 0.0));
    ellipse.reach = select(ellipse.reach, vec2f(0.0), is_unmoved & !IS_COARSE);
    let early = ellipse.reach.x / FINEST_REACH;
    let along = min(early * early * early * early, ellipse.reach.x / LONG_REACH);
    let smeared = select(0.0, max(uniforms.least_coarseness, ellipse.reach.x / BLURRED_REACH), is_blurred);
    let across = max(ellipse.reach.y / SHORT_REACH, smeared);
    let coarseness = clamp(max(along, across), 0.75, 0.75 * f32(1u << (LEVELS - 1u)));
    let coarser = (bitcast<u32>(coarseness) >> 23u) - 126u;
    let coarser_share = min((2.0 * coarseness / f32(1u << coarser) - 1.0) / HANDOVER, 1.0);
    let finer = coarser - u32(coarser_share < 1.0);

    var line = ellipse.own;
    if IS_BILINEAR {
        let least = max(SHARED_REACH, SHARED_STEPS * SPACING.x * f32(1u << coarser));
        if (ellipse.reach.x >= least) & (ellipse.misfit <= f32(1u << finer)) {
            line = ellipse.shared_line;
        }
    }

    let folded = fold_position(position + line.middle);
    var sum = vec4f();
    var total = 0.0;
    // The weight of the source's own middle probe, which takes the filter that was asked for.
    var middle = 0.0;
    for (var level = finer; level <= coarser; level++) {
        let share = select(1.0 - coarser_share, coarser_share, level == coarser);
        let scale = 1.0 / f32(1u << level);
        let reach = clamp(ellipse.reach.x * scale, SPACING.x, MAX_REACH);
        let steps = max(min(reach / SPACING.x, 2.0), min(reach / SPACING.y, f32(MAX_PROBES + 1)));
        let step = line.direction * folded.sense * (reach / steps);
        let last = i32((1.0 + line.along) * steps - 1e-4);
        for (var probe = -i32((1.0 - line.along) * steps - 1e-4); probe <= last; probe++) {
            let distance = f32(probe) / steps - line.along;
            let bell = 1.0 - distance * distance;
            let weight = bell * bell * share;
            total += weight;
            if !IS_BILINEAR && probe == 0 && level == 0u {
                middle = weight;
            } else {
                sum += weight * read_level(folded.from_corner * scale - 0.5 + f32(probe) * step, level);
            }
        }
    }
    if middle > 0.0 {
        sum += middle * interpolate(position);
    }
    return sum / total;
}

fn measure(sample: vec2u, position: vec2f) -> Ellipse {
    is_neighbour = true;
    let beside = source_position(sample ^ vec2u(1, 0));
    let over = source_position(sample ^ vec2u(0, 1));
    let opposite = source_position(sample ^ vec2u(1, 1));
    is_neighbour = false;

    // The block's Jacobian. Signs cancel in the products.
    let bound = vec2f(MAX_SLOPE);
    let own = mat2x2f(position - beside, position - over);
    let across = clamp(0.5 * (own[0] + (over - opposite)), -bound, bound);
    let down = clamp(0.5 * (own[1] + (beside - opposite)), -bound, bound);

    // The heading in the output that is squeezed most is an eigenvector of these products.
    let squares = vec2f(dot(across, across), dot(down, down));
    let mixed = dot(across, down);
    let lean = 0.5 * (squares.x - squares.y);
    let spread = length(vec2f(lean, mixed));
    let larger = abs(lean) + spread + 1e-9;
    let heading = normalize(select(vec2f(mixed, larger), vec2f(larger, mixed), lean >= 0.0));
    let stretch = 0.5 * (squares.x + squares.y) + vec2f(spread, -spread);
    let excess = select(stretch - 1.0, vec2f(0.0), is_undefined);
    let reach = REACH * sqrt(max(excess, vec2f(0.0)));
    let to_direction = heading * inverseSqrt(max(stretch.x, 1.0));
    let direction = clamp(own * to_direction, vec2f(-1.0), vec2f(1.0));

    let course = mat2x2f(across, down) * to_direction;
    let diagonals = mat2x2f(position - opposite, beside - over);
    let along = course * diagonals * (0.5 / max(reach.x, 1.0));
    let aside = abs(vec2f(course.y, -course.x) * diagonals) * (0.5 / MAX_ASIDE);
    let twist = length(own[0] - (over - opposite)) * (0.25 / MAX_TWIST);
    let misfit = max(max(aside.x, aside.y), twist);
    return Ellipse(
        reach,
        Line(vec2f(), direction, 0.0),
        Line(-0.25 * (own[0] + own[1] + diagonals[0]), course, along.x),
        select(MAX_SLOPE, misfit, all(abs(along) <= vec2f(MAX_ALONG))),
    );
}
