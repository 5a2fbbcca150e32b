// Rings that travel outward with the phase.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let r = length(p * even);
let height = 0.14 * amount / max(frequency, 2);
p + height * p * (sin(TAU * (frequency * r - phase)) / (r + 0.03))
