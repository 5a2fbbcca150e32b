fn turns_at(at: Rotation) -> f32 {
    return at.turns * exp2(-min(40.0, at.way_out));
}
