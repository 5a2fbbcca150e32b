// Far from the centre a spiral has made so many turns that f32 cannot hold the angle to a fraction
// of a pixel. So round the point and its distance to values whose products are exact, and add
// only the small change from there.
fn turns_at(at: Rotation) -> f32 {
    let near = round(at.coarse * 256.0) * (1.0 / 256.0);
    let rest = (at.coarse - near) + at.fine;
    let anchor = round(at.distance * 256.0) * (1.0 / 256.0);
    let growth = (dot(near, near) - anchor * anchor) + dot(rest, 2.0 * near + rest);
    let change = growth / max(at.distance + anchor, 1e-20);
    return fract(subframe.coarse_turns * anchor) + (subframe.coarse_turns * change + subframe.fine_turns * at.distance);
}
