// Stage one: where each sample is read from, in sample indices. It knows no pixel format.

// In the order of `Mode` in src/warp/params.rs.
const SPIRAL = 0u;
const TWIST = 1u;
const TWIRL = 2u;
const SWIRL = 3u;
const SMOOTH = 4u;
const EXPONENTIAL = 5u;

// The sample's own index plus an offset, so that no turn gives exactly that index.
fn source_position(sample: vec2i) -> vec2f {
    let index = vec2f(sample);
    let coarse = job.coarse_origin + job.coarse_step * index;
    let fine = job.fine_origin + job.fine_step * index;
    let p = coarse + fine;
    let half = half_sin_cos(turns_at(coarse, fine));
    var push = 2.0 * half.x * (half.y * vec2f(p.y, -p.x) - half.x * p);
    if job.displacement != 0.0 {
        push += job.displacement * map_push(index);
    }
    return index + push * job.samples_per_unit + noise_push(index);
}

fn turns_at(coarse: vec2f, fine: vec2f) -> f32 {
    let turns = job.coarse_turns + job.fine_turns;
    let distance = length(coarse + fine);
    let k = max(0.0, 1.0 - distance * job.falloff);
    switch job.mode {
        case SPIRAL: { return spiral_turns(coarse, fine, distance); }
        case TWIST: { return turns * 0.1745 / (distance + 0.1); }
        case TWIRL: { return turns * k; }
        case SWIRL: { return turns * k * k; }
        case SMOOTH: { return turns * k * k * (3.0 - 2.0 * k); }
        case EXPONENTIAL: { return turns * exp2(-min(40.0, distance * job.falloff)); }
        default: { return turns; }
    }
}

// Far from the centre a spiral has made so many turns that f32 cannot hold the angle to a fraction
// of a pixel. So round the point and its distance to values whose products are exact, and add
// only the small change from there.
fn spiral_turns(coarse: vec2f, fine: vec2f, distance: f32) -> f32 {
    let near = round(coarse * 256.0) / 256.0;
    let rest = (coarse - near) + fine;
    let anchor = round(distance * 256.0) / 256.0;
    let growth = (dot(near, near) - anchor * anchor) + dot(rest, 2.0 * near + rest);
    let change = growth / max(distance + anchor, 1e-20);
    return fract(job.coarse_turns * anchor) + (job.coarse_turns * change + job.fine_turns * distance);
}

// -1 to 1 on each axis. Green pushes up, and y runs down.
fn map_push(index: vec2f) -> vec2f {
    let last = vec2f(textureDimensions(displacement_map)) - 1.0;
    let position = clamp(job.map_origin + job.map_step * index, vec2f(0.0), last);
    let low = floor(position);
    let high = min(low + 1.0, last);
    let t = position - low;
    let top = mix(map_texel(low.x, low.y), map_texel(high.x, low.y), t.x);
    let bottom = mix(map_texel(low.x, high.y), map_texel(high.x, high.y), t.x);
    return (mix(top, bottom, t.y) * (2.0 / 65535.0) - 1.0) * vec2f(1.0, -1.0);
}

fn map_texel(x: f32, y: f32) -> vec2f {
    return vec2f(textureLoad(displacement_map, vec2i(vec2f(x, y)), 0).xy);
}
