// Wraps the middle on a ball of the radius.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let d = p * even / max(radius, 1e-6);
let height = sqrt(max(1 - dot(d, d), 0));
p * pow(1 + 1.3 * height, -amount)
