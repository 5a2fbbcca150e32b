// Square cells, which grow with the amount.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let cell = max(abs(amount), 1e-4) / (6 * max(frequency, 0.1)) / even;
// A little off the grid, so that no pixel lies right on a border.
let middle = (floor(p / cell + 0.0013) + 0.4987) * cell;
select(middle, p, amount == 0)
