fn turns_at(at: Rotation) -> f32 {
    return at.turns;
}
