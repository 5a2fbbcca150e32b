fn turns_at(at: Rotation) -> f32 {
    return at.turns * 0.1745 / (at.distance + 0.1);
}
