//! How much room a GPU's resources have.

use crate::picture::format::Format;
use crate::picture::frame::Frame;
use crate::picture::layout::{Layout, MAX_GRIDS};
use crate::shader::passes::{self, Atlas};
use crate::shader::pyramid;
use crate::warp::plan::Plan;

/// The largest frames that resources have room for. Fields and crops differ in size from one frame
/// to the next, and that is no reason for new ones.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub format: &'static Format,
    pub sources: usize,
    has_pyramids: bool,
    has_guides: bool,
    has_copies: bool,
    /// Texels of floats, across and down.
    pub floats: [usize; 2],
    /// Samples of each grid, across and down.
    pub sizes: [[usize; 2]; MAX_GRIDS],
}

impl Capacity {
    pub fn of(plan: &Plan, sources: &[Frame], target: &Layout) -> Self {
        let mut capacity = Self {
            format: target.picture.format,
            sources: sources.len(),
            has_pyramids: plan.filter.has_pyramid(),
            has_guides: plan.light.fringe,
            has_copies: passes::needs_copies(plan),
            floats: passes::floats_size(plan),
            sizes: Default::default(),
        };
        for layout in sources.iter().map(|source| source.layout).chain([target]) {
            capacity.grow(layout.grids.iter().map(|grid| grid.size));
        }
        capacity
    }

    pub fn suits(&self, needed: &Self) -> bool {
        let sides = self.sizes.as_flattened().iter().chain(&self.floats);
        self.is_like(needed)
            && self.has_pyramids >= needed.has_pyramids
            && self.has_guides >= needed.has_guides
            && self.has_copies >= needed.has_copies
            && sides
                .zip(needed.sizes.as_flattened().iter().chain(&needed.floats))
                .all(|(has, needs)| has >= needs)
    }

    /// Grows to have room for `old` too, unless the stream has really changed.
    pub fn beside(mut self, old: Option<Self>) -> Self {
        if let Some(old) = old.filter(|old| old.is_like(&self)) {
            self.grow(old.sizes);
            self.floats = [0, 1].map(|axis| self.floats[axis].max(old.floats[axis]));
        }
        self
    }

    pub fn atlas(&self) -> Atlas {
        Atlas {
            rows: std::array::from_fn(|grid| self.room(grid)[1]),
            sources: self.sources,
            copies: std::array::from_fn(|grid| self.rows_above_copies(grid)),
        }
    }

    /// Samples across and down a grid's input textures.
    pub fn texture_size(&self, grid: usize) -> [usize; 2] {
        let [width, height] = self.room(grid);
        let copies = height * self.sources * usize::from(self.has_copies);
        [width, self.rows_above_copies(grid) + copies]
    }

    fn rows_above_copies(&self, grid: usize) -> usize {
        let guide = self.room(1)[1] * usize::from(self.has_guides && grid == 0);
        (self.room(grid)[1] + guide) * self.sources
    }

    /// The part of the input textures that each source has.
    fn room(&self, grid: usize) -> [usize; 2] {
        match self.has_pyramids {
            true => pyramid::room_for(self.sizes[grid]),
            false => self.sizes[grid],
        }
    }

    fn is_like(&self, needed: &Self) -> bool {
        (self.format, self.sources) == (needed.format, needed.sources)
            && (0..2).all(|axis| self.sizes[0][axis] <= 3 * needed.sizes[0][axis])
    }

    fn grow(&mut self, sizes: impl IntoIterator<Item = [usize; 2]>) {
        for (ours, [width, height]) in self.sizes.iter_mut().zip(sizes) {
            *ours = [ours[0].max(width), ours[1].max(height)];
        }
    }
}
