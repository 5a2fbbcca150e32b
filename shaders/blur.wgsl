// One level of a blur, as the engine's warp/blur.rs describes it.

// Of the two diagonals of the layer's own path so far, in pixels.
var<private> lengths: vec2f;
var<private> chords: vec4f;
// The share of the sample that this level draws.
var<private> level_share: f32;

fn begin_layer() {
    lengths = vec2f();
    chords = vec4f();
    level_share = 1.0;
}

// The mean along a segment. It is 0 if the segment has no weight, or this level no share.
fn read_segment(sample: vec2u, number: u32) -> vec4f {
    var first = vec2f();
    var last = vec2f();
    var middle = vec2f();
    // A byte for each knot. The middle one comes last, so that it is the one that is measured.
    let knots = uniforms.segments[number].knots;
    for (var rest = select(0u, knots, level_share > 0.0); rest != 0u; rest >>= 8u) {
        take_subframe((rest & 0xffu) - 1u);
        is_undefined = false;
        first = last;
        last = middle;
        middle = source_position(sample);
    }
    let is_point = knots <= 0xffu;
    let to_start = select(first - middle, vec2f(), is_point);
    let to_end = select(last - middle, vec2f(), is_point);
    let has_weight = any(uniforms.segments[number].weights > vec4f());
    let scale = uniforms.layers[uniforms.segments[number].layer].smear_scale;
    add_to_smear(uniforms.segments[number].diagonal, has_weight, to_start * scale, to_end * scale);

    var sum = vec4f();
    if (level_share > 0.0) & has_weight {
        let ellipse = measure(sample, middle);
        let half = sqrt(max(dot(to_start, to_start), dot(to_end, to_end)));
        let pairs = clamp(half * uniforms.per_tap_gap, 1.0, uniforms.most_pairs);
        let step = inverseSqrt(4.0 * pairs * pairs - 1.0);
        let taps = select(2u * u32(ceil(pairs)), 1u, is_point);
        for (var tap = 0u; tap < taps; tap++) {
            let pair = f32(tap >> 1u);
            let share = min(pairs - pair, 1.0);
            let way = (pair + 0.5 * share) * select(-step, step, (tap & 1u) == 1u);
            let position = middle + way * (to_end - to_start + 2.0 * way * (to_end + to_start));
            sum += share * read(sample, ellipse, position, !is_point);
        }
        sum *= select(0.5 / pairs, 1.0, is_point);
    }
    return sum;
}

// `to_start` and `to_end` lead from a segment's middle to its ends. A `diagonal` of 2 is none.
// The width is known only once the path `is_whole`.
fn add_to_smear(diagonal: u32, is_whole: bool, to_start: vec2f, to_end: vec2f) {
    let is_on = vec2u(diagonal) == vec2u(0u, 1u);
    lengths += select(vec2f(), vec2f(min(length(to_start) + length(to_end), MAX_LENGTH)), is_on);
    chords += select(vec4f(), clamp(to_end - to_start, vec2f(-MAX_LENGTH), vec2f(MAX_LENGTH)).xyxy, is_on.xxyy);
    let longer = max(lengths.x, lengths.y);
    let width = (chords.x * chords.w - chords.y * chords.z) / (2.0 * longer + 1e-3);
    let smear = max(longer, select(0.0, WIDTH_SMEAR * width * width, is_whole));
    level_share = min(level_share, saturate((1.0 - smear * uniforms.per_longest_smear) / RAMP));
}

// Mixes in the coarser level.
fn end_layer(sample: vec2u, layer: u32, value: vec4f) -> vec4f {
    var sum = level_share * value;
    if level_share < 1.0 {
        let first = uniforms.layers[layer].coarse_first;
        let last = vec2i((uniforms.size - 1u) >> vec2u(1u));
        // An even sample mirrors the taps of an odd one.
        let nearest = vec2i(sample >> vec2u(1u));
        let sense = 2 * vec2i(sample & vec2u(1u)) - 1;
        let columns = first.x + clamp(nearest.x + sense.x * vec4i(-1, 0, 1, 2), vec4i(0), last.xxxx);
        var rows = first.y + clamp(nearest.y + sense.y * vec4i(-1, 0, 1, 2), vec4i(0), last.yyyy);
        var weights = (1.0 - level_share) * ENLARGING;
        for (var row = 0u; row < 4u; row++) {
            let left = ENLARGING.x * load_floats(vec2i(columns.x, rows.x))
                + ENLARGING.y * load_floats(vec2i(columns.y, rows.x));
            let right = ENLARGING.z * load_floats(vec2i(columns.z, rows.x))
                + ENLARGING.w * load_floats(vec2i(columns.w, rows.x));
            sum += weights.x * (left + right);
            rows = rows.yzwx;
            weights = weights.yzwx;
        }
    }
    return sum;
}
