fn turns_at(at: Turn) -> f32 {
    return at.turns * max(0.0, 1.0 - at.way_out);
}
