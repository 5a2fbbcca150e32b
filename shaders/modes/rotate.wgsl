fn turns_at(at: Turn) -> f32 {
    return at.turns;
}
