//! A subframe on one grid: from the indices of output samples to all that its stages need.
//!
//! Sample n has the index n exactly. A source position is `unmoved` plus the offsets of the stages,
//! rather than a point mapped back from units, so a sample that nothing moves keeps every bit.

use super::subframe::Subframe;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::Grid;

#[derive(Clone, Copy, Debug)]
pub struct GridSubframe<'a> {
    pub subframe: &'a Subframe,
    /// The output position, in pixels and in units.
    pub pixels: [AxisMap; 2],
    pub output: [AxisMap; 2],
    /// The point after the zoom, in units. A zoom keeps lines straight, so it is done here in f64,
    /// and costs the back ends nothing.
    pub point: [AxisMap; 2],
    /// That point as indices of the source's visible samples.
    pub unmoved: [AxisMap; 2],
    pub samples_per_unit: [f64; 2],
    /// A sample that nothing moves is read this many columns before its index.
    pub lead: usize,
}

impl<'a> GridSubframe<'a> {
    pub fn new(subframe: &'a Subframe, source: &Grid, target: &Grid) -> Self {
        let scale = subframe.zoom().recip();
        let output = [0, 1].map(|axis| {
            let unit = subframe.unit[axis];
            target.positions[axis].then(unit.recip(), -subframe.center[axis] / unit)
        });
        Self {
            subframe,
            pixels: target.positions,
            output,
            point: output.map(|axis| axis.then(scale, 0.0)),
            unmoved: [0, 1].map(|axis| {
                let (from, to) = (source.positions[axis], target.positions[axis]);
                let first = to.origin + (scale - 1.0) * (to.origin - subframe.center[axis]);
                AxisMap {
                    origin: from.index_of(first) - [source.lead, 0][axis] as f64,
                    step: scale * to.step / from.step,
                }
            }),
            lead: target.lead,
            samples_per_unit: [0, 1].map(|axis| subframe.unit[axis] / source.positions[axis].step),
        }
    }
}
