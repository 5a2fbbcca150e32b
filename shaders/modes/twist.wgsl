fn turns_at(at: Turn) -> f32 {
    return at.turns * 0.1745 / (at.distance + 0.1);
}
