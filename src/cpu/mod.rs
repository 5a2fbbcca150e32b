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

pub use isa::InstructionSet;

use crate::picture::frame::{Frame, FrameMut};
use crate::warp::plan::Plan;
use band::Band;
use isa::Isa;
use threads::Threads;

/// Below this many pixels for each, waking a thread costs more than it saves.
const PIXELS_PER_THREAD: usize = 1 << 16;

/// One element's use of the processor.
#[derive(Debug)]
pub struct Cpu {
    isa: Isa,
    max_threads: usize,
    threads: Threads,
}

impl Cpu {
    /// With `max_threads` at 0, there is one per core.
    pub fn new(newest: InstructionSet, max_threads: u32) -> Self {
        Self {
            isa: Isa::detect(newest),
            max_threads: if max_threads == 0 {
                usize::MAX
            } else {
                max_threads as usize
            },
            threads: Threads::default(),
        }
    }

    /// As [`Self::new`], but it keeps its threads and memory.
    pub fn limit(&mut self, newest: InstructionSet, max_threads: u32) {
        let Self {
            isa, max_threads, ..
        } = Self::new(newest, max_threads);
        (self.isa, self.max_threads) = (isa, max_threads);
    }

    pub fn instruction_set(&self) -> &'static str {
        self.isa.name()
    }

    pub fn render(&mut self, plan: &Plan, sources: &[Frame], target: &mut FrameMut) {
        let [width, height] = target.layout.grids[0].size;
        let count = self.max_threads.min(width * height / PIXELS_PER_THREAD);
        self.threads.for_each(count, Band::split(target), |band| {
            band.render(self.isa, plan, sources);
        });
    }
}
