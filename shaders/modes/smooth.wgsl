fn turns_at(at: Rotation) -> f32 {
    let k = max(0.0, 1.0 - at.way_out);
    return at.turns * k * k * (3.0 - 2.0 * k);
}
