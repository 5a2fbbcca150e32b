//! The frei0r plugins: in a bare host, in `melt` and in `ffmpeg`. `screenwarp render` gives the expected frames.

#[path = "../support/frei0r.rs"]
mod frei0r;
#[allow(dead_code)]
#[path = "../command/sandbox.rs"]
mod sandbox;
#[path = "../support/tools.rs"]
mod tools;

mod descriptions;
mod hosts;
mod interface;
