//! The CPU back end: bands of rows go to threads, which warp them a tile at a time.

mod band;
mod cache;
mod coordinates;
mod footprint;
mod gather;
mod isa;
mod map;
mod math;
mod noise;
mod sample;
mod source;
mod store;
mod threads;
mod tile;

pub use isa::{InstructionSet, Isa};
pub use threads::Threads;

use crate::warp::frame::{Frame, FrameMut};
use crate::warp::plan::Plan;
use band::Band;

/// Below this many pixels for each, waking a thread costs more than it saves.
const PIXELS_PER_THREAD: usize = 1 << 16;

/// Warps `input` into `output` on at most `max_threads` threads, or one per core if that is 0.
pub fn render(
    plan: &Plan,
    input: &Frame,
    output: &mut FrameMut,
    isa: Isa,
    threads: &mut Threads,
    max_threads: usize,
) {
    let [width, height] = plan.layout.picture.size;
    let worthwhile = width * height / PIXELS_PER_THREAD;
    let count = match max_threads {
        0 => worthwhile,
        limit => worthwhile.min(limit),
    };
    threads.for_each(count, Band::split(plan.layout, output), |band| {
        band.render(isa, plan, input);
    });
}
