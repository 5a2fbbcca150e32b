// Folds the left side onto the right, or the other way if the amount is negative.
let folded = -sign(amount) * abs(p.x);
vec2f(mix(p.x, folded, min(abs(amount), 1)), p.y)
