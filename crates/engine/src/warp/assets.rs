//! What the texts and files of the settings have been made into.

use std::sync::Arc;

use super::program::Program;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::Picture;
use crate::raster::{Map, Mask};

#[derive(Clone, Debug, Default)]
pub struct Assets {
    /// Made of the named warp and the formula.
    pub program: Option<Arc<Program>>,
    pub map: Option<Arc<Map>>,
    pub mask: Option<Arc<Mask>>,
    pub inset: Inset,
}

/// Where the input lies in a frame that has borders. By axis, it leads from fractions of the input to fractions
/// of the frame. Masks, ST maps and followed subjects belong to the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inset(pub [AxisMap; 2]);

impl Default for Inset {
    fn default() -> Self {
        Self([AxisMap::IDENTITY; 2])
    }
}

impl Inset {
    /// From pixels of `picture` to the indices of a mask or a map of `size`, which is stretched over the input.
    pub fn indices(self, picture: &Picture, size: [usize; 2]) -> [AxisMap; 2] {
        [0, 1].map(|axis| {
            let (inset, whole) = (self.0[axis], size[axis] as f64 / self.0[axis].step);
            AxisMap {
                origin: -inset.origin * whole - 0.5,
                step: whole / picture.size[axis] as f64,
            }
        })
    }
}
