// Frosted glass: each grain shows a place near by.
let even = max(vec2f(aspect, 1 / aspect), vec2f(1)); // p * even is round on the display
let grain = floor(p * even * 30 * frequency + 0.4871) % 251 + 251;
// Whole numbers below 2^24, which every processor works out alike.
let line = (grain * (grain + vec2f(17, 59))) % 251;
let across = ((line.x + grain.y) * (line.y + grain.x) + line.x) % 251;
let down = (across * (across + line.y) + grain.x) % 251;
p + (vec2f(across, down) / 125 - 1) * 0.012 * amount / even
