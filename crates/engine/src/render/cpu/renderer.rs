//! One element's use of the processor.

use std::collections::TryReserveError;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arrayvec::ArrayVec;

use super::band::{self, Band};
use super::blur::level::CoarseLevel;
use super::fast_path::FastPath;
use super::light::glow::GlowImage;
use super::shade::{Inputs, PerGrid, Scratch, TileShader};
use super::simd::isa::{Isa, with_simd};
use super::source::padded::PaddedSource;
use super::source::texel_format::TexelFormat;
use super::threads::{End, Panicked, Threads};
use crate::params::choices::{Edge, InstructionSet};
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::image::Image;
use crate::picture::layout::{Grid, Layout, MAX_GRIDS};
use crate::warp::blur;
use crate::warp::plan::{MAX_SOURCES, Plan};

/// Below this many pixels for each, waking a thread costs more than it saves.
const PIXELS_PER_THREAD: usize = 1 << 16;

/// A sample of a blur's coarse level costs about as much as this many pixels of a plain warp.
const COARSE_COST: usize = 16;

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

impl From<TryReserveError> for CpuError {
    fn from(error: TryReserveError) -> Self {
        Self::OutOfMemory(error.into())
    }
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
    padded_sources: PerGrid<PaddedSource>,
    glows: [GlowImage; MAX_SOURCES],
    /// A blur's levels from 1 on.
    coarse_levels: [PerGrid<CoarseLevel>; blur::LEVELS - 1],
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
            glows: Default::default(),
            coarse_levels: Default::default(),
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
        let mut moved = ArrayVec::<_, MAX_SOURCES>::new();
        for &source in sources
            .iter()
            .filter(|_| plan.region.is_some() && !is_aligned)
        {
            let mut image = Image::zeroed(target.layout.clone());
            self.render(&Plan::copy(plan.picture), &[source], &mut image.frame_mut())?;
            moved.push(image);
        }
        let moved = ArrayVec::<_, MAX_SOURCES>::from_iter(moved.iter().map(Image::frame));
        let untouched = if moved.is_empty() { sources } else { &moved };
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
        let count = self.threads_for(pixels);
        for ((layer, frame), image) in plan.layers.iter().zip(sources).zip(&mut self.glows) {
            if let Some(glow) = &layer.glow {
                image.arrange(glow, frame)?;
                image.fill(self.isa, (&mut self.threads, count), frame)?;
            }
        }
        self.fill(plan, sources, 0..1, pixels)?;
        // Anti-aliasing mostly needs no pyramid. A frame that unexpectedly does is begun again.
        let is_expected = plan.is_blurred() || self.coarseness > NEARLY_COARSE;
        if is_expected {
            FastPath::ForeseenPyramid.note();
        } else if self.draw(plan, [sources, untouched], target, false)? {
            FastPath::NoPyramid.note();
            return Ok(());
        }
        self.fill(plan, sources, 1..plan.filter.levels(), pixels)?;
        for level in (1..blur::LEVELS).rev().filter(|_| plan.is_blurred()) {
            self.draw_coarse(plan, sources, target.layout, level)?;
        }
        self.draw(plan, [sources, untouched], target, true)?;
        Ok(())
    }

    /// For a plan that changes so many `pixels`.
    fn fill(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        levels: Range<usize>,
        pixels: usize,
    ) -> Result<(), Panicked> {
        let [width, height] = sources[0].layout.grids[0].size;
        for level in levels {
            let count = self.threads_for(pixels.min((width * height) >> (2 * level)));
            let mut all = ArrayVec::<_, MAX_PADDED>::new();
            for (source, (frame, padded_sources)) in
                sources.iter().zip(&mut self.padded_sources).enumerate()
            {
                let glow = plan.layers[source].glow.map(|_| &self.glows[source]);
                let grids = frame.layout.grids.iter().zip(padded_sources);
                all.extend(grids.map(|(grid, padded)| ((frame, grid, glow), padded.chunks(level))));
            }
            // A job has the same part of the picture from each padded source.
            let take = |end: End| {
                let job: ArrayVec<_, MAX_PADDED> = (all.iter_mut())
                    .filter_map(|(source, chunks)| Some((*source, end.of(chunks)?)))
                    .collect();
                (!job.is_empty()).then_some(job)
            };
            self.threads.for_each(count, take, |job| {
                for ((frame, grid, glow), chunk) in job {
                    chunk.fill(self.isa, frame, grid, glow);
                }
            })?;
        }
        Ok(())
    }

    /// Draws a level of each blurred layer, for an output with that `layout`.
    fn draw_coarse(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        layout: &Layout,
        level: usize,
    ) -> Result<(), CpuError> {
        let grids = ArrayVec::<_, MAX_GRIDS>::from_iter(
            layout.grids.iter().map(|grid| grid.coarser(level)),
        );
        let count = self.threads_for(COARSE_COST * grids[0].size[0] * grids[0].size[1]);
        let (ours, coarser) = self.coarse_levels[level - 1..].split_at_mut(1);
        let inputs = Inputs {
            plan,
            sources,
            untouched: &[],
            padded: &self.padded_sources,
            level,
            coarser: coarser.first(),
        };
        let mut all = ArrayVec::<_, MAX_PADDED>::new();
        for (source, (layer, levels)) in plan.layers.iter().zip(&mut ours[0]).enumerate() {
            for (index, (grid, own)) in grids.iter().zip(levels).enumerate() {
                if layer.is_blurred() {
                    own.arrange(
                        grid.size,
                        TexelFormat::new(plan.picture.format, grid, false).channels,
                    )?;
                    all.push(own.bands().map(move |band| (source, index, band)));
                }
            }
        }
        let take = |end: End| all.iter_mut().find_map(|bands| end.of(bands));
        self.threads
            .for_each(count, take, |(source, index, mut band)| {
                Scratch::with(|scratch| {
                    let mut shader = TileShader::new(inputs, index, &grids[index], scratch);
                    with_simd!(self.isa, simd => shader.draw_coarse(simd, source, &mut band));
                })
            })?;
        Ok(())
    }

    /// Gives up, and returns false, if the plan calls for a pyramid that it does not have.
    fn draw(
        &mut self,
        plan: &Plan,
        [sources, untouched]: [&[Frame]; 2],
        target: &mut FrameMut,
        has_pyramid: bool,
    ) -> Result<bool, Panicked> {
        let count = self.threads_for(target.layout.grids[0].size.iter().product());
        // The bits of positive numbers are in the same order as they.
        let greatest = AtomicU32::new(0);
        let can_finish = || has_pyramid || greatest.load(Relaxed) <= 1_f32.to_bits();
        let inputs = Inputs {
            plan,
            sources,
            untouched,
            padded: &self.padded_sources,
            level: 0,
            coarser: self.coarse_levels.first(),
        };
        let rows = match plan.is_blurred() {
            true => band::FEWER_ROWS,
            false => band::ROWS,
        };
        let mut bands = Band::split(target, rows);
        let take = |end| bands(end).filter(|_| can_finish());
        self.threads.for_each(count, take, |band| {
            let coarseness = band.render(self.isa, inputs);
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
