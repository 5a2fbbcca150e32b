// A barrel that leaves the corners in place, or a pincushion if the amount is negative.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let d = p * even / length(frame * even / 2);
let barrel = max(amount, 0);
p * exp2(1.2 * (amount * dot(d, d) - barrel))
