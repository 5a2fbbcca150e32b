fn turns_at(at: Rotation) -> f32 {
    return at.turns * max(0.0, 1.0 - at.way_out);
}
