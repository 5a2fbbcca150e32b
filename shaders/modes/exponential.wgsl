fn turns_at(at: Turn) -> f32 {
    return at.turns * exp2(-min(40.0, at.way_out));
}
