// One ring that crosses the radius in each cycle. It has no width at either end.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let r = length(p * even) / max(radius, 1e-6);
let width = phase * (1 - phase);
let across = clamp((r - phase) / max(width, 1e-6), -1, 1);
let bump = 1 - across * across;
p - p * (1.5 * amount * width * across * bump * bump / max(r, 1e-6))
