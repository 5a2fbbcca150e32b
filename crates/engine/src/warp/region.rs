//! Where the effect applies: under the mask, and within the disc of `confine`.

use std::ops::Range;
use std::sync::Arc;

use super::assets::Assets;
use crate::params::table::Params;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::Picture;
use crate::raster::{Coverage, Mask};

/// The outer share of the disc's radius, over which the effect ends.
pub const RIM: f32 = 0.3;

/// Pixels across that [`Region::columns`] looks at in one step.
const STRIP: usize = 32;

/// A place's share of the effect is the mask's value times smoothstep(0, 1, (1 - its distance) / [`RIM`]),
/// or 1 minus that if the region is inverted.
#[derive(Clone, Debug)]
pub struct Region {
    pub mask: Option<Arc<Mask>>,
    /// From pixels to the mask's indices.
    pub mask_lines: [AxisMap; 2],
    /// From pixels to radii from the centre.
    pub disc: Option<[AxisMap; 2]>,
    pub is_inverted: bool,
}

impl Region {
    /// `None` if the effect applies everywhere.
    pub fn new(picture: &Picture, assets: &Assets, params: &Params) -> Option<Self> {
        let (center, unit) = (
            [params.x_center, params.y_center],
            picture.unit(params.shape),
        );
        let disc = [0, 1].map(|axis| match params.radius * unit[axis] {
            // No place lies within a disc of no size.
            ..1e-6 => AxisMap {
                origin: 1.0,
                step: 0.0,
            },
            radius => AxisMap {
                origin: -center[axis] * picture.size[axis] as f64 / radius,
                step: radius.recip(),
            },
        });
        let region = Self {
            mask: assets.mask.clone(),
            mask_lines: (assets.inset).indices(
                picture,
                assets.mask.as_ref().map_or([1; 2], |mask| mask.size),
            ),
            disc: params.confine.then_some(disc),
            is_inverted: params.mask_invert && (params.confine || assets.mask.is_some()),
        };
        let all = picture.size.map(|side| -1.0..side as f64 + 1.0);
        (region.coverage(all) != Coverage::Whole).then_some(region)
    }

    /// The same region on other indices, which `lines` lead to its pixels.
    pub fn on(&self, lines: [AxisMap; 2]) -> Self {
        let through = |next: [AxisMap; 2]| [0, 1].map(|axis| lines[axis].through(next[axis]));
        Self {
            mask_lines: through(self.mask_lines),
            disc: self.disc.map(through),
            ..self.clone()
        }
    }

    /// Of a rectangle, whose sides include their ends. It can err towards `Partial`.
    pub fn coverage(&self, sides: [Range<f64>; 2]) -> Coverage {
        let on = |lines: [AxisMap; 2]| {
            [0, 1].map(|axis| {
                let (line, side) = (lines[axis], &sides[axis]);
                line.origin + line.step * side.start..line.origin + line.step * side.end
            })
        };
        let disc = self
            .disc
            .map_or(Coverage::Whole, |lines| disc_coverage(on(lines)));
        let mask = (self.mask.as_ref().filter(|_| disc != Coverage::Empty))
            .map_or(disc, |mask| mask.coverage(on(self.mask_lines)));
        match (disc, mask, self.is_inverted) {
            (_, Coverage::Empty, false) | (Coverage::Whole, Coverage::Whole, true) => {
                Coverage::Empty
            }
            (_, Coverage::Empty, true) | (Coverage::Whole, Coverage::Whole, false) => {
                Coverage::Whole
            }
            _ => Coverage::Partial,
        }
    }

    /// The part of the band `rows` outside which the effect has no share, in a picture of that `width`.
    pub fn columns(&self, rows: &Range<f64>, width: usize) -> Option<Range<f64>> {
        // After an odd crop, chroma lies up to a pixel outside.
        let strips = (0..width)
            .step_by(STRIP)
            .map(|left| left as f64 - 1.0..(left + STRIP + 1) as f64);
        let mut covered =
            strips.filter(|strip| self.coverage([strip.clone(), rows.clone()]) != Coverage::Empty);
        let first = covered.next()?;
        Some(first.start..covered.next_back().map_or(first.end, |last| last.end))
    }
}

/// Of a rectangle in radii from the centre.
fn disc_coverage(sides: [Range<f64>; 2]) -> Coverage {
    let squares = |pick: fn(&Range<f64>) -> f64| pick(&sides[0]).powi(2) + pick(&sides[1]).powi(2);
    if squares(|side| side.start.max(-side.end).max(0.0)) >= 1.0 {
        Coverage::Empty
    } else if squares(|side| side.end.max(-side.start)) <= f64::from(1.0 - RIM).powi(2) {
        Coverage::Whole
    } else {
        Coverage::Partial
    }
}
