//! One source as the frame shows it: its glow, its mean along some paths, its saturation and its fade.

use std::f64::consts::TAU;

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::assets::Assets;
use super::fade::Fade;
use super::glow::Glow;
use super::map_stage::MapStage;
use super::segments::{self, MAX_SEGMENTS, Place, Ray, Segment};
use super::stage::Stage;
use super::subframe::Subframe;
use crate::animation::evaluator::{Evaluated, Evaluator};
use crate::animation::time::{Nanos, seconds};
use crate::formula::graph::Input;
use crate::picture::layout::{Grid, Picture};

/// Times at which a blur is checked for motion.
const TIMES: [f64; 7] = [-0.5, -0.37, -0.19, 0.0, 0.19, 0.37, 0.5];

/// A formula can do anything with the time, so it is taken to repeat this often in a second.
const FORMULA_HERTZ: f64 = 8.0;

/// Likewise in each cycle of the phase.
const FORMULA_HARMONIC: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct Layer {
    pub weight: f32,
    pub glow: Option<Glow>,
    /// The knots of the segments. The first is in the middle of the blur, at the layer's own strength.
    pub subframes: SmallVec<[Subframe; 1]>,
    /// In the order of their rays.
    pub segments: ArrayVec<Segment, MAX_SEGMENTS>,
    /// The gain of each pixel's distance from grey.
    pub saturation: f32,
    pub fade: Fade,
}

impl Layer {
    /// For the frame at `t`, whose period is `period` in the effect's time.
    pub fn new(
        picture: &Picture,
        assets: &Assets,
        evaluator: &Evaluator,
        t: Nanos,
        period: f64,
    ) -> Self {
        let now = evaluator.at(t).params;
        let shutter = now.shutter * period;
        let evaluate = |factor: f64, [time, strength]: Place| {
            let mut then = evaluator.at(t.saturating_add((time * shutter) as Nanos));
            then.params.strength *= factor * (1.0 - now.streak * (0.5 - strength));
            then
        };
        let subframe =
            |factor, place| Subframe::new(picture, assets, evaluator, &evaluate(factor, place));
        let middle = subframe(1.0, [0.0; 2]);
        let varies = |other: Subframe| other != middle && !(other.is_idle() && middle.is_idle());
        let has_times =
            shutter > 0.0 && (TIMES.iter()).any(|&time| varies(subframe(1.0, [time, 0.0])));
        let has_strengths = now.streak > 0.0
            && (TIMES.iter()).any(|&time| !subframe(1.0, [time, time.abs()]).is_idle());
        let lines = segments::lines(has_times, has_strengths);
        let count = segments::count_needed(lines, |place| motion(assets, &evaluate(1.0, place)));

        let has_color = !picture.format.is_grey();
        let rays = [
            (Ray::Own, 1.0),
            (Ray::Red, 1.0 - now.fringe),
            (Ray::Blue, 1.0 + now.fringe),
        ];
        let moves = || rays.iter().any(|ray| !subframe(ray.1, [0.0; 2]).is_idle());
        let has_fringe = has_color && now.fringe > 0.0 && (!lines.is_empty() || moves());
        let mut layer = Self {
            weight: 1.0,
            glow: Glow::new(now.strength * now.glow, now.glow_radius),
            subframes: SmallVec::new(),
            segments: ArrayVec::new(),
            saturation: match has_color {
                true => (1.0 + now.strength * (now.saturation - 1.0)).max(0.0) as f32,
                false => 1.0,
            },
            fade: Fade::new(now.strength * now.fade, now.fade_shape, picture, &middle),
        };
        let mut middle = Some(middle);
        for &(ray, factor) in &rays[..if has_fringe { 3 } else { 1 }] {
            let path = segments::path(ray, lines, count, |place| {
                let knot = middle.take().unwrap_or_else(|| subframe(factor, place));
                layer.subframes.push(knot);
                layer.subframes.len() - 1
            });
            layer.segments.extend(path);
        }
        layer
    }

    pub fn is_blurred(&self) -> bool {
        !self.segments[0].is_point()
    }

    /// Pixels of smear for each sample of `grid` that a path runs across and down. Where a zoom makes the
    /// picture smaller, those are pixels of the output, whose resolution a long smear lowers.
    pub fn smear_scale(&self, grid: &Grid) -> [f32; 2] {
        let zoom = self.subframes[0].zoom().min(1.0);
        grid.spacing.map(|side| (side as f64 * zoom) as f32)
    }

    /// Whether a narrow part of the picture can have quite another smear than all that is round it.
    pub fn has_abrupt_smears(&self) -> bool {
        self.subframes[0].stages.iter().any(|stage| match stage {
            Stage::Map(..) => true,
            Stage::Distortion(distortion) => distortion.program.jumps,
            Stage::Zoom(_) | Stage::Rotation(_) | Stage::Noise(_) => false,
        })
    }

    pub fn has_fringe(&self) -> bool {
        self.segments
            .last()
            .is_some_and(|last| last.ray != Ray::Own)
    }

    pub fn path(&self, ray: Ray) -> impl Iterator<Item = &Segment> {
        self.segments
            .iter()
            .filter(move |segment| segment.ray == ray)
    }
}

/// The values that move the picture, and those of them that repeat, in turns.
fn motion(assets: &Assets, then: &Evaluated) -> ([f64; 9], [f64; 4]) {
    let (params, strength) = (then.params, then.params.strength);
    let reads = |input| (assets.program.as_ref()).is_some_and(|program| program.reads(input));
    let values = [
        params.zoom.powf(-strength),
        params.x_center,
        params.y_center,
        params.radius,
        params.frequency,
        params.noise_scale,
        strength * params.noise,
        strength * params.amount * f64::from(assets.program.is_some()),
        MapStage::new(assets, &params).map_or(0.0, |stage| stage.amount),
    ];
    let turns = [
        strength * params.rotation / TAU,
        then.noise_changes * f64::from(params.noise != 0.0),
        FORMULA_HARMONIC * params.phase * f64::from(reads(Input::Phase)),
        FORMULA_HERTZ * seconds(then.t) * f64::from(reads(Input::Time)),
    ];
    (values, turns)
}
