//! One element's use of the processor.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arrayvec::ArrayVec;

use super::band::{self, Band};
use super::fast_path::FastPath;
use super::simd::isa::Isa;
use super::source::padded::PaddedSource;
use super::threads::{End, Panicked, Threads};
use crate::params::choices::{Edge, InstructionSet};
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::layout::{Grid, MAX_GRIDS};
use crate::warp::plan::{MAX_SOURCES, Plan};

/// Below this many pixels for each, waking a thread costs more than it saves.
const PIXELS_PER_THREAD: usize = 1 << 16;

const MAX_PADDED: usize = MAX_SOURCES * MAX_GRIDS;

/// From this coarseness on, the next frame may well need the pyramid.
const NEARLY_COARSE: f32 = 0.5;

#[derive(Debug, thiserror::Error)]
pub enum CpuError {
    #[error("There is no memory for a working copy of the frame: {0}")]
    OutOfMemory(std::io::Error),
    #[error("A thread failed while it drew the frame, which is a bug in screenwarp")]
    Panicked,
}

impl From<Panicked> for CpuError {
    fn from(_: Panicked) -> Self {
        Self::Panicked
    }
}

pub struct Cpu {
    isa: Isa,
    max_threads: usize,
    threads: Threads,
    padded_sources: [[PaddedSource; MAX_GRIDS]; MAX_SOURCES],
    /// The greatest that the last frame read.
    coarseness: f32,
}

impl Cpu {
    /// A `max_threads` of 0 means one thread per core.
    pub fn new(newest: InstructionSet, max_threads: u32) -> Self {
        Self {
            isa: Isa::detect(newest),
            max_threads: if max_threads == 0 {
                usize::MAX
            } else {
                max_threads as usize
            },
            threads: Threads::default(),
            padded_sources: Default::default(),
            coarseness: 0.0,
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

    pub fn render(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
    ) -> Result<(), CpuError> {
        let is_aligned = target.is_aligned_with(&sources[0]);
        if is_aligned && plan.is_identity() {
            target.copy_from(&sources[0]);
            return Ok(());
        }
        for (frame, padded_sources) in sources.iter().zip(&mut self.padded_sources) {
            for (grid, padded) in frame.layout.grids.iter().zip(padded_sources) {
                let region = [0, 1].map(|axis| read_region(plan, grid, axis, is_aligned));
                padded
                    .arrange(plan, grid, region)
                    .map_err(CpuError::OutOfMemory)?;
            }
        }

        let [width, height] = target.layout.grids[0].size;
        let pixels = if is_aligned {
            plan.changed_pixels() as usize
        } else {
            width * height
        };
        self.fill(sources, 0..1, pixels)?;
        // Anti-aliasing mostly needs no pyramid. A frame that unexpectedly does is begun again.
        let is_expected = plan.filter.blurs || self.coarseness > NEARLY_COARSE;
        if is_expected {
            FastPath::ForeseenPyramid.note();
        } else if self.draw(plan, sources, target, false)? {
            FastPath::NoPyramid.note();
            return Ok(());
        }
        self.fill(sources, 1..plan.filter.levels(), pixels)?;
        self.draw(plan, sources, target, true)?;
        Ok(())
    }

    /// For a plan that changes so many `pixels`.
    fn fill(
        &mut self,
        sources: &[Frame],
        levels: Range<usize>,
        pixels: usize,
    ) -> Result<(), Panicked> {
        let [width, height] = sources[0].layout.grids[0].size;
        for level in levels {
            let count = self.threads_for(pixels.min((width * height) >> (2 * level)));
            let mut all = ArrayVec::<_, MAX_PADDED>::new();
            for (frame, padded_sources) in sources.iter().zip(&mut self.padded_sources) {
                let grids = frame.layout.grids.iter().zip(padded_sources);
                all.extend(grids.map(|(grid, padded)| (frame, grid, padded.chunks(level))));
            }
            // A job has the same part of the picture from each padded source.
            let take = |end: End| {
                let job: ArrayVec<_, MAX_PADDED> = (all.iter_mut())
                    .filter_map(|(frame, grid, chunks)| Some((*frame, *grid, end.of(chunks)?)))
                    .collect();
                (!job.is_empty()).then_some(job)
            };
            self.threads.for_each(count, take, |job| {
                for (frame, grid, chunk) in job {
                    chunk.fill(self.isa, frame, grid);
                }
            })?;
        }
        Ok(())
    }

    /// Gives up, and returns false, if the plan calls for a pyramid that it does not have.
    fn draw(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
        has_pyramid: bool,
    ) -> Result<bool, Panicked> {
        let count = self.threads_for(target.layout.grids[0].size.iter().product());
        // The bits of positive numbers are in the same order as they.
        let greatest = AtomicU32::new(0);
        let can_finish = || has_pyramid || greatest.load(Relaxed) <= 1_f32.to_bits();
        let mut bands = Band::split(target);
        let take = |end| bands(end).filter(|_| can_finish());
        self.threads.for_each(count, take, |band| {
            let coarseness = band.render(self.isa, plan, sources, &self.padded_sources);
            greatest.fetch_max(coarseness.to_bits(), Relaxed);
        })?;
        self.coarseness = f32::from_bits(greatest.load(Relaxed));
        Ok(can_finish())
    }

    fn threads_for(&self, pixels: usize) -> usize {
        self.max_threads.min(pixels / PIXELS_PER_THREAD)
    }
}

/// The visible samples along `axis` that the bands can come to read.
fn read_region(plan: &Plan, grid: &Grid, axis: usize, is_aligned: bool) -> Range<usize> {
    let (bounds, line, size) = (
        plan.bounds(axis),
        grid.positions[axis],
        grid.visible_size()[axis],
    );
    let margin = (band::OVERHANG / grid.spacing[axis]) as f64;
    let (start, end) = (
        line.index_of(bounds.start) - margin,
        line.index_of(bounds.end) + margin,
    );
    let folds =
        matches!(plan.filter.edge, Edge::Mirror | Edge::Wrap) && (start < 0.0 || end > size as f64);
    match folds || plan.filter.has_pyramid() || !is_aligned {
        true => 0..size,
        false => size.min(start as usize)..size.min(end as usize),
    }
}
