// Keeps a disc, and draws its rim out to the edges.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let rim = min(0.8 * radius / max(length(p * even), 1e-6), 1);
p * mix(1, rim, amount)
