// Rolls the picture up, with its bottom at the centre, or its top if the amount is negative.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let d = p * even;
let up = length(d) / max(1.5 * radius, 1e-6) - 0.5;
let rolled = vec2f(atan2(d.x, -d.y) / TAU, -sign(amount) * up);
mix(p, (rolled + 0.5 - center) * frame, min(abs(amount), 1))
