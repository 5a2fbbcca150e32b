//! A plan's values as a shader reads them.

use bytemuck::Zeroable;

use super::declare::{Uniform, uniform};
use super::pyramid::LevelRect;
use crate::picture::layout::{Grid, Picture};
use crate::warp::fade::Gradient;
use crate::warp::noise::{WAVES, Wave};
use crate::warp::pass::Pass;
use crate::warp::plan::{MAX_SUBFRAMES, Plan};
use crate::warp::program::MAX_VALUES;
use crate::warp::stage::Stage;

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
        padding: [u32; 2],
        subframes: [SubframeUniforms; MAX_SUBFRAMES],
    }
}

uniform! {
    /// A [`Pass`]. With its values at zero, a stage moves nothing.
    struct SubframeUniforms {
        /// The point in two parts. The coarse ones have so few bits that their sums are exact.
        coarse_origin: [f32; 2],
        coarse_step: [f32; 2],
        fine_origin: [f32; 2],
        fine_step: [f32; 2],
        unmoved_origin: [f32; 2],
        unmoved_step: [f32; 2],
        map_origin: [f32; 2],
        map_step: [f32; 2],
        samples_per_unit: [f32; 2],
        /// The texel of the input textures that is the source's first visible sample.
        source_first: [i32; 2],
        source_size: [f32; 2],
        /// A fade's gradient.
        fade_origin: [f32; 2],
        fade_step: [f32; 2],
        /// In a layer's first subframe, the pairs that measure its gap, as `gap.wgsl` reads them.
        gap_pairs: [u32; 2],
        fade_base: f32,
        fade_slope: f32,
        coarse_turns: f32,
        fine_turns: f32,
        falloff: f32,
        displacement: f32,
        share: f32,
        is_last: u32,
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
        SubframeUniforms::wgsl(),
        FourWaves::wgsl(),
        FourValues::wgsl(),
    ]
    .concat()
}

impl Uniforms {
    /// `source` gives a source's grid, and the row of the input textures at which it starts.
    pub fn new<'a>(
        plan: &Plan,
        source: impl Fn(usize) -> (&'a Grid, usize),
        target: &Grid,
        row_bytes: usize,
    ) -> Self {
        let mut uniforms = Self::blank(plan, target.size, row_bytes);
        // Those that are only to measure the gap come after all that are averaged.
        let averaged: usize = plan.layers.iter().map(|layer| layer.averaged).sum();
        let mut next = [0, averaged];
        for (index, layer) in plan.layers.iter().enumerate() {
            let ((grid, top), count) = (source(index), layer.averaged);
            let number = |subframe: usize| {
                if subframe < count {
                    next[0] + subframe
                } else {
                    next[1] + subframe - count
                }
            };
            let gradient = layer.fade.gradient(target);
            let flat_share = if gradient.is_some() {
                0.0
            } else {
                layer.fade.amount
            };
            uniforms.fill_share += layer.weight * flat_share;
            for (own, subframe) in layer.subframes.iter().enumerate() {
                uniforms.subframes[number(own)] = SubframeUniforms {
                    share: layer.weight * (1.0 - flat_share) / count as f32,
                    ..SubframeUniforms::new(&Pass::new(subframe, grid, target), &plan.picture)
                        .reading(LevelRect::of(grid, top))
                        .faded(gradient.as_ref())
                };
            }
            uniforms.subframes[next[0]].gap_pairs = [0, 1].map(|end| {
                let [first, second, third] = layer.gap_pairs.map(|pair| number(pair[end]));
                u32::from_le_bytes([first, second, third, count].map(|byte| byte as u8))
            });
            next = [next[0] + count, next[1] + layer.subframes.len() - count];
        }
        uniforms.subframes[averaged - 1].is_last = 1;
        uniforms.lead = target.lead as f32;
        uniforms
    }

    /// Draws a level of the pyramid of `source`, with one subframe.
    pub fn halving(plan: &Plan, source: LevelRect, level: usize, row_bytes: usize) -> Self {
        let mut uniforms = Self::blank(plan, source.level(level).size, row_bytes);
        let subframe = SubframeUniforms {
            unmoved_origin: [0.5; 2],
            unmoved_step: [2.0; 2],
            share: 1.0,
            ..SubframeUniforms::zeroed()
        };
        uniforms.subframes[0] = subframe.reading(source.level(level - 1));
        uniforms
    }

    fn blank(plan: &Plan, size: [usize; 2], row_bytes: usize) -> Self {
        Self {
            fill: plan.fill,
            size: size.map(|side| side as u32),
            row_words: (row_bytes / 4) as u32,
            ..Self::zeroed()
        }
    }

    /// How much a shader reads of the uniforms for this many subframes.
    pub const fn size(subframes: usize) -> usize {
        size_of::<Self>() - (MAX_SUBFRAMES - subframes) * size_of::<SubframeUniforms>()
    }

    pub fn bytes(&self, subframes: usize) -> &[u8] {
        &bytemuck::bytes_of(self)[..Self::size(subframes)]
    }
}

impl SubframeUniforms {
    fn reading(self, place: LevelRect) -> Self {
        Self {
            source_first: place.first.map(|index| index as i32),
            source_size: place.size.map(|side| side as f32),
            ..self
        }
    }

    fn faded(mut self, gradient: Option<&Gradient>) -> Self {
        if let Some(gradient) = gradient {
            self.fade_origin = gradient.lines.map(|line| line.origin as f32);
            self.fade_step = gradient.lines.map(|line| line.step as f32);
            (self.fade_base, self.fade_slope) = (gradient.base, gradient.slope);
        }
        self
    }

    fn new(pass: &Pass, picture: &Picture) -> Self {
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
                Stage::Map(map, displacement) => {
                    let lines = pass.on_map(map, picture);
                    subframe.map_origin = lines.map(|line| line.origin as f32);
                    subframe.map_step = lines.map(|line| line.step as f32);
                    subframe.displacement = *displacement as f32;
                }
            }
        }
        subframe
    }
}

impl FourWaves {
    fn new(waves: [Wave; 4], pass: &Pass) -> Self {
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

/// A part with `bits` bits after the binary point, and the rest.
fn split(value: f64, bits: u32) -> (f32, f32) {
    let scale = f64::from(1 << bits);
    let coarse = ((value * scale).round() / scale) as f32;
    (coarse, (value - f64::from(coarse)) as f32)
}
