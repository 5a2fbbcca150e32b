//! Everything that a back end needs to know about one frame.
//!
//! Two coordinate systems meet here. *Units* have their origin at the centre of the turn, and
//! one unit is the size of the frame, as `shape` defines it. *Sample indices* count the samples
//! of one grid in one field, with sample n at n exactly.

use std::f64::consts::{LN_2, TAU};
use std::ops::Range;
use std::sync::Arc;

use super::color;
use super::format::{ALPHA, COMPONENTS};
use super::layout::{Grid, Layout};
use super::map::DisplacementMap;
use super::noise::{self, WAVES, Wave};
use super::params::{Edge, Interpolation, Mode, Params, Shape};
use super::timeline::Moment;

/// The least alpha code that colour is weighted by. It is too small to bleed into view, and lets
/// wholly transparent pixels keep their colour.
pub const MIN_ALPHA: f32 = 1.0 / (1 << 24) as f32;

#[derive(Debug)]
pub struct Plan<'a> {
    pub layout: &'a Layout,
    /// The format's [`is_alpha_weighted`](super::format::Format::is_alpha_weighted).
    pub alpha_weighted: bool,
    /// 2 for an interlaced frame, else 1.
    pub fields: usize,
    pub mode: Mode,
    /// The frame's angle A, in whole turns.
    pub turns: f64,
    /// Distance in units, times this, is the argument of the mode's falloff.
    pub falloff: f32,
    pub waves: Option<[Wave; WAVES]>,
    pub map: Option<&'a Arc<DisplacementMap>>,
    /// Units.
    pub displacement: f32,
    pub interpolation: Interpolation,
    pub antialias: bool,
    pub edge: Edge,
    /// `color` as stored samples, by component; times its alpha if the format is alpha-weighted.
    pub fill: [f32; COMPONENTS],
    pub fade: f32,
    /// Pixels.
    center: [f64; 2],
    /// Pixels per unit.
    unit: [f64; 2],
    /// Units from the centre at which the turn ends.
    rim: f64,
    /// Units from the centre beyond which no pixel changes.
    reach: f64,
}

/// One grid in one field: what a back end warps in one go.
#[derive(Clone, Copy, Debug)]
pub struct Pass<'a> {
    pub grid: &'a Grid,
    /// The grid's row that is this pass's first.
    pub field: usize,
    /// Samples across and down.
    pub size: [usize; 2],
    /// From sample indices to units.
    pub units: [Line; 2],
    /// From sample indices to those of the displacement map.
    pub map: [Line; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub origin: f64,
    pub step: f64,
}

impl Line {
    pub fn at(self, index: usize) -> f64 {
        self.origin + self.step * index as f64
    }

    fn then(self, scale: f64, offset: f64) -> Self {
        Self {
            origin: self.origin * scale + offset,
            step: self.step * scale,
        }
    }
}

impl<'a> Plan<'a> {
    pub fn new(
        layout: &'a Layout,
        interlaced: bool,
        params: &Params,
        moment: Moment,
        map: Option<&'a Arc<DisplacementMap>>,
    ) -> Self {
        let picture = &layout.picture;
        let [width, height] = picture.size.map(|side| side as f64);
        let side = height.min(picture.pixel_aspect * width);

        let turns = (params.rotation + moment.spin) / TAU;
        let radius = params.radius;
        let (turns, falloff, rim) = match params.mode {
            Mode::Spiral | Mode::Twist => (turns, 0.0, f64::INFINITY),
            Mode::Rotate => (turns.fract(), 0.0, f64::INFINITY),
            _ if radius < 1e-20 => (0.0, 0.0, 0.0),
            Mode::Twirl | Mode::Swirl | Mode::Smooth => (turns, 1.0 / radius, radius),
            Mode::Exponential => (turns, 5.0 / (radius * LN_2 * LN_2), f64::INFINITY),
        };
        let map = map.filter(|_| params.displacement != 0.0);
        let waves = (params.noise > 0.0).then(|| noise::waves(params, moment.noise_changes));

        let format = picture.format;
        let mut fill = color::codes(params.color, format, picture.colorimetry)
            .map(|code| code * (1 << format.sample.shift) as f32);
        if format.is_alpha_weighted() {
            let alpha = fill[ALPHA].max(MIN_ALPHA);
            fill = fill.map(|code| code * alpha);
            fill[ALPHA] = alpha;
        }

        Self {
            layout,
            alpha_weighted: format.is_alpha_weighted(),
            fields: if interlaced { 2 } else { 1 },
            mode: params.mode,
            turns,
            falloff: falloff as f32,
            reach: if map.is_some() || waves.is_some() || params.fade > 0.0 {
                f64::INFINITY
            } else if turns == 0.0 {
                0.0
            } else {
                rim
            },
            rim,
            waves,
            map,
            displacement: params.displacement as f32,
            interpolation: params.interpolation,
            antialias: params.antialias,
            edge: params.edge,
            fill,
            fade: params.fade as f32,
            center: [params.x_center * width, params.y_center * height],
            unit: match params.shape {
                Shape::Frame => [width, height],
                Shape::Circle => [side / picture.pixel_aspect, side],
            },
        }
    }

    /// Whether the output equals the input.
    pub fn is_identity(&self) -> bool {
        let rows = 0..self.layout.picture.size[1];
        self.changed_columns(rows).is_empty()
    }

    /// Whether a rectangle, given in units, is clear of the turn's creases: its centre and its rim.
    #[inline]
    pub fn is_smooth_within(&self, sides: [Range<f64>; 2]) -> bool {
        let (mut nearest, mut farthest) = (0.0, 0.0);
        for side in sides {
            nearest += side.start.max(-side.end).max(0.0).powi(2);
            farthest += side.end.max(-side.start).powi(2);
        }
        nearest > 0.0 && !(nearest..=farthest).contains(&self.rim.powi(2))
    }

    /// The pixel columns outside which `rows` stay as they are.
    pub fn changed_columns(&self, rows: Range<usize>) -> Range<usize> {
        let [x, y] = self.center;
        let gap = (y - y.clamp(rows.start as f64, rows.end as f64)).abs() / self.unit[1];
        if gap >= self.reach {
            return 0..0;
        }
        let half = (self.reach.powi(2) - gap.powi(2)).sqrt() * self.unit[0];
        let width = self.layout.picture.size[0];
        let [start, end] = [(x - half).floor(), (x + half).ceil()];
        width.min(start as usize)..width.min(end as usize)
    }

    /// `None` for the second field of a grid with one row.
    pub fn pass(&self, grid: &'a Grid, field: usize) -> Option<Pass<'a>> {
        let [across, down] = grid.spacing.map(|spacing| spacing as f64);
        let pixels = [
            Line {
                origin: grid.origin[0],
                step: across,
            },
            Line {
                origin: grid.origin[1] + down * field as f64,
                step: down * self.fields as f64,
            },
        ];
        let frame_size = self.layout.picture.size;
        let map_size = self.map.map_or([1, 1], |map| map.size);
        (field < grid.size[1].min(self.fields)).then(|| Pass {
            grid,
            field,
            size: [grid.size[0], (grid.size[1] - field).div_ceil(self.fields)],
            units: [0, 1].map(|axis| {
                pixels[axis].then(1.0 / self.unit[axis], -self.center[axis] / self.unit[axis])
            }),
            map: [0, 1].map(|axis| {
                pixels[axis].then(map_size[axis] as f64 / frame_size[axis] as f64, -0.5)
            }),
        })
    }
}
