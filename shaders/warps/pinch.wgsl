// Sucks the middle in, within the radius.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let inside = max(1 - length(p * even) / max(radius, 1e-6), 0);
p * exp2(2.2 * amount * inside * inside)
