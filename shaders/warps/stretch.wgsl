// Shrinks the middle, and stretches the ring round it.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let inside = 1 - smoothstep(0, max(radius, 1e-6), length(p * even));
p * exp2(amount * inside)
