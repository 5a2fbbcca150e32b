// As many wedges as the frequency, each mirrored down its middle.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let d = p * even;
let wedge = TAU / max(round(frequency), 1);
let angle = abs(fract(atan2(d.x, -d.y) / wedge) - 0.5) * wedge - 0.25 * wedge;
mix(p, 0.85 * length(d) * vec2f(cos(angle), sin(angle)) / even, amount)
