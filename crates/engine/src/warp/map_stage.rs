//! The stage that adds a map's offset, which is read at the output position.

use std::sync::Arc;

use super::assets::{Assets, Inset};
use crate::params::choices::MapType;
use crate::params::table::Params;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::Picture;
use crate::raster::Map;

#[derive(Clone, Debug, PartialEq)]
pub struct MapStage {
    pub map: Arc<Map>,
    /// A displacement map's greatest offset in units, or the share of the way to an ST map's place.
    pub amount: f64,
    pub inset: Inset,
}

/// By axis, the offset in units is `gain` * (the map's value - [`Map::NEUTRAL`]) + `drift`.
#[derive(Clone, Copy)]
pub struct MapOffset {
    pub gain: [f64; 2],
    /// It takes away the sample's own position. It goes by the map's indices, kept within the map's outer edges.
    pub drift: [AxisMap; 2],
}

impl MapStage {
    pub fn new(assets: &Assets, params: &Params) -> Option<Self> {
        let map = assets.map.clone()?;
        let (amount, inset) = match map.kind {
            MapType::Displacement => (params.displacement, Inset::default()),
            MapType::St => (1.0, assets.inset),
        };
        Some(Self {
            map,
            amount: params.strength * amount,
            inset,
        })
    }

    /// From the indices of samples to those of the map, given the lines to their `pixels`.
    pub fn lines(&self, pixels: [AxisMap; 2], picture: &Picture) -> [AxisMap; 2] {
        let indices = self.inset.indices(picture, self.map.size);
        [0, 1].map(|axis| pixels[axis].through(indices[axis]))
    }

    /// `unit` is the pixels in a unit of the effect.
    pub fn offset(&self, unit: [f64; 2], picture: &Picture) -> MapOffset {
        // Green moves up, and y runs down.
        const SIGNS: [f64; 2] = [1.0, -1.0];
        let mut offset = MapOffset {
            gain: SIGNS.map(|sign| sign * self.amount / f64::from(Map::SWING)),
            drift: Default::default(),
        };
        for axis in (0..2).filter(|_| self.map.kind == MapType::St) {
            let input = self.inset.0[axis].step * picture.size[axis] as f64 / unit[axis];
            let (whole, side) = (self.amount * input, self.map.size[axis] as f64);
            let neutral = 0.5 + SIGNS[axis] * (f64::from(Map::NEUTRAL) / f64::from(Map::MAX) - 0.5);
            offset.gain[axis] = SIGNS[axis] * whole / f64::from(Map::MAX);
            offset.drift[axis] = AxisMap {
                origin: whole * (neutral - 0.5 / side),
                step: -whole / side,
            };
        }
        offset
    }
}
