// The wavy lines of a television flashback: a fast wave on a slow one.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let y = frequency * p.y * even.y;
let sway = 0.022 * sin(TAU * (y - phase)) + 0.012 * sin(TAU * (0.37 * y + phase));
p + vec2f(amount * sway / even.x, 0)
