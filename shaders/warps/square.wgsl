// Magnifies a square in the middle, and the bands that cross there.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let size = vec2f(max(radius, 1e-6));
let inside = 1 - smoothstep(0.55 * size, 0.95 * size, abs(p * even));
p * exp2(-amount * inside)
