//! Where a source and the levels of its pyramid lie in the input textures.
//!
//! The levels lie side by side below the source. Each is drawn from the one before by an ordinary
//! shader, with no stages, that reads at the middle of each square of four.

use crate::picture::layout::Grid;
use crate::warp::footprint::{LEVELS, level_size};

/// Some samples of the input textures.
#[derive(Clone, Copy, Debug)]
pub struct LevelRect {
    pub first: [usize; 2],
    pub size: [usize; 2],
}

impl LevelRect {
    /// The visible samples of a grid that starts at the row `top`.
    pub fn of(grid: &Grid, top: usize) -> Self {
        Self {
            first: [grid.lead, top],
            size: grid.visible_size(),
        }
    }

    pub fn level(self, level: usize) -> Self {
        let [width, height] = self.size;
        match level {
            0 => self,
            _ => Self {
                // With a spare sample for each level, as their sizes are rounded up.
                first: [
                    width - ((2 * width) >> level) + level,
                    self.first[1] + height,
                ],
                size: level_size(self.size, level),
            },
        }
    }
}

/// Samples across and down that hold a grid of `size` and its levels.
pub fn room_for([width, height]: [usize; 2]) -> [usize; 2] {
    [width + LEVELS, height + height.div_ceil(2)]
}
