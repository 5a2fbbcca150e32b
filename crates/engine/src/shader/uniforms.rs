//! A plan's values as a shader reads them.

use bytemuck::Zeroable;

use super::declare::{Uniform, uniform};
use super::pyramid::LevelRect;
use crate::picture::axes::ColorAxes;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::{Grid, Picture};
use crate::raster::Mask;
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::layer::Layer;
use crate::warp::noise::{WAVES, Wave};
use crate::warp::plan::{MAX_SOURCES, MAX_SUBFRAMES, Plan};
use crate::warp::program::MAX_VALUES;
use crate::warp::region::Region;
use crate::warp::segments::{MAX_OWN_SEGMENTS, MAX_SEGMENTS, Ray, Segment};
use crate::warp::stage::Stage;
use crate::warp::{blur, footprint};

/// A layer's own segments come twice, but for one: to measure its smear, and to be read.
pub const SEGMENTS: usize = MAX_SOURCES * (MAX_SEGMENTS + MAX_OWN_SEGMENTS - 1);

uniform! {
    /// What one dispatch does: some rows of one grid.
    struct Uniforms {
        /// By component.
        fill: [f32; 4],
        /// Samples across and down.
        size: [u32; 2],
        /// Of this dispatch.
        first_row: u32,
        /// From one row of the output to the next.
        row_words: u32,
        fill_share: f32,
        /// The target's, as in [`Grid`].
        lead: f32,
        /// That of the source's chroma.
        chroma_spacing: [f32; 2],
        /// The level of a blur, and the figures that it has.
        level: u32,
        most_pairs: f32,
        per_longest_smear: f32,
        least_coarseness: f32,
        per_tap_gap: f32,
        /// Rows from a texel of chroma to its guide in the texture of luma.
        guide_row: i32,
        /// As in [`ColorAxes`], like the vectors after it.
        luma_scale: [f32; 2],
        luma: [f32; 4],
        white: [f32; 4],
        neutral: [f32; 4],
        red: [f32; 4],
        blue: [f32; 4],
        red_tint: [f32; 4],
        blue_tint: [f32; 4],
        /// From sample indices to those of a glow's nodes.
        node_origin: [f32; 2],
        node_step: [f32; 2],
        last_node: [f32; 2],
        /// A step along the axis on which the nodes are blurred, and their Gaussian.
        axis: [i32; 2],
        falloff: f32,
        reach: i32,
        /// Where the source's chroma lies in its textures, its last indices, and [`Grid::cropped_from`].
        chroma_first: [i32; 2],
        chroma_last: [i32; 2],
        cropped: [i32; 2],
        /// A region: the lines of its mask and its disc, 1 over its mask's white, and 1 if it is inverted.
        mask_origin: [f32; 2],
        mask_step: [f32; 2],
        mask_last: [f32; 2],
        disc_origin: [f32; 2],
        disc_step: [f32; 2],
        mask_scale: f32,
        inversion: f32,
        /// From sample indices to those of the map.
        map_origin: [f32; 2],
        map_step: [f32; 2],
        padding: [u32; 2],
        glow_share: f32,
        spare: u32,
        layers: [LayerUniforms; MAX_SOURCES],
        segments: [SegmentUniforms; SEGMENTS],
        subframes: [SubframeUniforms; MAX_SUBFRAMES],
    }
}

uniform! {
    struct LayerUniforms {
        /// The texel of the input textures that is the source's first visible sample.
        source_first: [i32; 2],
        source_size: [f32; 2],
        /// The texel of the floats at which the coarser level of its blur begins.
        coarse_first: [i32; 2],
        /// A fade's gradient.
        fade_origin: [f32; 2],
        fade_step: [f32; 2],
        fade_base: f32,
        fade_slope: f32,
        share: f32,
        saturation: f32,
        smear_scale: [f32; 2],
        /// The first texel of the source without its glow, and where in that the first output sample lies.
        untouched_first: [i32; 2],
        untouched_origin: [f32; 2],
        weight: f32,
        spare: u32,
        padding: [u32; 2],
    }
}

uniform! {
    struct SegmentUniforms {
        /// By ray. A segment that is only measured has none.
        weights: [f32; 4],
        /// A byte for its start, its end and its middle, or one for a point. Each is a subframe's index plus 1.
        knots: u32,
        /// The diagonal whose smear it adds to, or 2 for none.
        diagonal: u32,
        layer: u32,
        /// 1 if it ends a layer, and 2 if that is the last.
        ending: u32,
    }
}

uniform! {
    /// A `GridSubframe`. With its values at zero, a stage moves nothing.
    struct SubframeUniforms {
        /// The point in two parts. The coarse ones have so few bits that their sums are exact.
        coarse_origin: [f32; 2],
        coarse_step: [f32; 2],
        fine_origin: [f32; 2],
        fine_step: [f32; 2],
        unmoved_origin: [f32; 2],
        unmoved_step: [f32; 2],
        map_gain: [f32; 2],
        drift_origin: [f32; 2],
        drift_step: [f32; 2],
        samples_per_unit: [f32; 2],
        coarse_turns: f32,
        fine_turns: f32,
        falloff: f32,
        spare: u32,
        waves: [FourWaves; WAVES / 4],
        values: [FourValues; MAX_VALUES / 4],
    }
}

uniform! {
    struct FourValues {
        four: [f32; 4],
    }
}

uniform! {
    struct FourWaves {
        /// Turns per sample.
        across: [f32; 4],
        down: [f32; 4],
        /// Turns at the first sample.
        phase: [f32; 4],
        /// Units.
        offset_x: [f32; 4],
        offset_y: [f32; 4],
    }
}

const _: () = assert!(size_of::<Uniforms>() <= 16 << 10);

pub fn declarations() -> String {
    [
        Uniforms::wgsl(),
        LayerUniforms::wgsl(),
        SegmentUniforms::wgsl(),
        SubframeUniforms::wgsl(),
        FourWaves::wgsl(),
        FourValues::wgsl(),
    ]
    .concat()
}

/// A layer, and where its source lies.
pub struct PlacedLayer<'a> {
    pub layer: &'a Layer,
    pub grid: &'a Grid,
    pub rect: LevelRect,
    /// The same without its glow.
    pub untouched: LevelRect,
    /// Where the coarser level of its blur lies among the floats.
    pub coarse_first: [usize; 2],
}

impl Uniforms {
    /// For `size` samples, with nothing to read yet.
    pub fn blank(plan: &Plan, size: [usize; 2]) -> Self {
        let axes = ColorAxes::of(&plan.picture);
        Self {
            fill: plan.fill,
            size: size.map(|side| side as u32),
            luma: axes.luma,
            white: axes.white,
            neutral: axes.neutral,
            red: axes.primaries[0],
            blue: axes.primaries[1],
            red_tint: axes.tints[0],
            blue_tint: axes.tints[1],
            luma_scale: axes.luma_scale,
            ..Self::zeroed()
        }
    }

    /// For a task that reads `rect`, and no subframe.
    pub fn reading(plan: &Plan, size: [usize; 2], rect: LevelRect) -> Self {
        let mut uniforms = Self::blank(plan, size);
        uniforms.layers[0] = LayerUniforms::reading(rect);
        uniforms
    }

    /// Draws a level of the pyramid of `source`, with one subframe.
    pub fn halving(plan: &Plan, source: LevelRect, level: usize) -> Self {
        let mut uniforms = Self::reading(plan, source.level(level).size, source.level(level - 1));
        uniforms.subframes[0].unmoved_origin = [0.5; 2];
        uniforms.subframes[0].unmoved_step = [2.0; 2];
        uniforms
    }

    /// Draws `layers` on `target`, which is a grid at the `level` of their blur.
    pub fn warp(plan: &Plan, layers: &[PlacedLayer], target: &Grid, level: usize) -> Self {
        let mut uniforms = Self {
            lead: target.lead as f32,
            level: level as u32,
            per_tap_gap: blur::tap_gap(level).recip(),
            most_pairs: blur::most_pairs(level),
            per_longest_smear: blur::LONGEST_SMEAR[level].recip(),
            least_coarseness: footprint::least_coarseness(level),
            ..Self::blank(plan, target.size)
        };
        if let Some(region) = &plan.region {
            uniforms.set_region(&region.on(target.positions));
        }
        if let Some(stage) = plan.map() {
            (uniforms.map_origin, uniforms.map_step) =
                parts(stage.lines(target.positions, &plan.picture));
        }
        let (mut subframes, mut segments) = (0, 0);
        for (index, placed) in layers.iter().enumerate() {
            let layer = placed.layer;
            let flat_share = uniforms.layers[index].set(placed, target);
            uniforms.fill_share += layer.weight * flat_share;
            for segment in SegmentUniforms::of(layer, subframes, target.has_color()) {
                uniforms.segments[segments] = SegmentUniforms {
                    layer: index as u32,
                    ..segment
                };
                segments += 1;
            }
            uniforms.segments[segments - 1].ending = 1 + u32::from(index + 1 == layers.len());
            for subframe in &layer.subframes {
                let pass = GridSubframe::new(subframe, placed.grid, target);
                uniforms.subframes[subframes] = SubframeUniforms::new(&pass, &plan.picture);
                subframes += 1;
            }
        }
        uniforms
    }

    fn set_region(&mut self, region: &Region) {
        (self.mask_origin, self.mask_step) = parts(region.mask_lines);
        (self.disc_origin, self.disc_step) = parts(region.disc.unwrap_or_default());
        self.inversion = region.is_inverted.into();
        if let Some(mask) = &region.mask {
            self.mask_last = mask.size.map(|side| (side - 1) as f32);
            self.mask_scale = Mask::WHITE.recip();
        }
    }

    /// What a shader reads of them for this many subframes.
    pub fn bytes(&self, subframes: usize) -> &[u8] {
        let unused = (MAX_SUBFRAMES - subframes) * size_of::<SubframeUniforms>();
        &bytemuck::bytes_of(self)[..size_of::<Self>() - unused]
    }
}

impl LayerUniforms {
    fn reading(rect: LevelRect) -> Self {
        Self {
            source_first: rect.first.map(|index| index as i32),
            source_size: rect.size.map(|side| side as f32),
            share: 1.0,
            ..Self::zeroed()
        }
    }

    /// Returns the share of a flat fade, which is left to the caller.
    fn set(&mut self, placed: &PlacedLayer, target: &Grid) -> f32 {
        let layer = placed.layer;
        let gradient = layer.fade.gradient(target);
        let flat_share = layer.fade.amount * f32::from(gradient.is_none());
        *self = Self {
            coarse_first: placed.coarse_first.map(|index| index as i32),
            share: layer.weight * (1.0 - flat_share),
            saturation: layer.saturation,
            smear_scale: layer.smear_scale(target),
            untouched_first: placed.untouched.first.map(|index| index as i32),
            untouched_origin: [0, 1].map(|axis| {
                let index = placed.grid.positions[axis].index_of(target.positions[axis].origin);
                (index - [placed.grid.lead, 0][axis] as f64) as f32
            }),
            weight: layer.weight,
            ..Self::reading(placed.rect)
        };
        if let Some(gradient) = gradient {
            (self.fade_origin, self.fade_step) = parts(gradient.lines);
            (self.fade_base, self.fade_slope) = (gradient.base, gradient.slope);
        }
        flat_share
    }
}

impl SegmentUniforms {
    /// In the order in which a shader takes them. The layer's subframes start at `first`.
    fn of(layer: &Layer, first: usize, has_color: bool) -> impl Iterator<Item = Self> {
        let own = layer.path(Ray::Own).count();
        let read = move |segment: &Segment| {
            let [start, middle, end] = segment.knots.map(|knot| (first + knot + 1) as u8);
            // Without a fringe, the layer's own path stands for every ray.
            let is_for = |ray| ray == segment.ray as usize || !layer.has_fringe();
            Self {
                weights: [0, 1, 2, 3].map(|ray| segment.weight * f32::from(is_for(ray))),
                knots: match segment.is_point() {
                    true => middle.into(),
                    false => u32::from_le_bytes([start, end, middle, 0]),
                },
                diagonal: 2,
                ..Self::zeroed()
            }
        };
        // The last one to be measured is read at once, which spares tracing it again.
        let measured = (layer.path(Ray::Own).enumerate()).map(move |(index, segment)| Self {
            weights: (read(segment).weights).map(|weight| weight * f32::from(index + 1 == own)),
            diagonal: segment.diagonal as u32,
            ..read(segment)
        });
        let fringe = layer.segments[own..].iter().filter(move |_| has_color);
        measured.chain(layer.segments[..own - 1].iter().chain(fringe).map(read))
    }
}

impl SubframeUniforms {
    fn new(pass: &GridSubframe, picture: &Picture) -> Self {
        let origin = pass.point.map(|line| split(line.origin, 20));
        let step = pass.point.map(|line| split(line.step, 20));
        let mut subframe = Self {
            coarse_origin: origin.map(|parts| parts.0),
            coarse_step: step.map(|parts| parts.0),
            fine_origin: origin.map(|parts| parts.1),
            fine_step: step.map(|parts| parts.1),
            unmoved_origin: pass.unmoved.map(|line| line.origin as f32),
            unmoved_step: pass.unmoved.map(|line| line.step as f32),
            samples_per_unit: pass.samples_per_unit.map(|samples| samples as f32),
            ..Self::zeroed()
        };
        for stage in &pass.subframe.stages {
            match stage {
                Stage::Zoom(_) => {}
                Stage::Distortion(distortion) => {
                    subframe.values = bytemuck::cast(distortion.values)
                }
                Stage::Rotation(rotation) => {
                    (subframe.coarse_turns, subframe.fine_turns) = split(rotation.turns, 8);
                    subframe.falloff = rotation.falloff;
                }
                Stage::Noise(waves) => {
                    let fours = waves.as_chunks().0;
                    subframe.waves =
                        std::array::from_fn(|index| FourWaves::new(fours[index], pass));
                }
                Stage::Map(stage) => {
                    let offset = stage.offset(pass.subframe.unit, picture);
                    (subframe.drift_origin, subframe.drift_step) = parts(offset.drift);
                    subframe.map_gain = offset.gain.map(|gain| gain as f32);
                }
            }
        }
        subframe
    }
}

impl FourWaves {
    fn new(waves: [Wave; 4], pass: &GridSubframe) -> Self {
        let [x, y] = pass.output;
        let each = |value: &dyn Fn(&Wave) -> f64| waves.map(|wave| value(&wave) as f32);
        Self {
            across: each(&|wave| wave.frequency[0] * x.step),
            down: each(&|wave| wave.frequency[1] * y.step),
            phase: each(&|wave| {
                (wave.phase + wave.frequency[0] * x.origin + wave.frequency[1] * y.origin).fract()
            }),
            offset_x: each(&|wave| wave.amplitude[0]),
            offset_y: each(&|wave| wave.amplitude[1]),
        }
    }
}

/// The origins and the steps.
fn parts(lines: [AxisMap; 2]) -> ([f32; 2], [f32; 2]) {
    (
        lines.map(|line| line.origin as f32),
        lines.map(|line| line.step as f32),
    )
}

/// A part with `bits` bits after the binary point, and the rest.
fn split(value: f64, bits: u32) -> (f32, f32) {
    let scale = f64::from(1 << bits);
    let coarse = ((value * scale).round() / scale) as f32;
    (coarse, (value - f64::from(coarse)) as f32)
}
