// Swells the middle, within the radius.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let d = p * even / max(radius, 1e-6);
let inside = max(1 - dot(d, d), 0);
p * exp2(-1.2 * amount * inside * inside)
