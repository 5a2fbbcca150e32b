// A plane whose top leans away, or whose bottom does if the amount is negative.
let lean = 1.1 * tanh(amount);
let nearness = max(1 + lean * p.y / frame.y, 0.02);
// The far edge stays in place, so that nothing outside the picture shows.
let far = vec2f(0, -0.5 * sign(amount) * frame.y);
far + (p - far) * vec2f(1 - 0.5 * abs(lean), 1) / nearness * vec2f(1, 1 + 0.25 * abs(lean))
