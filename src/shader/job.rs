//! A plan's values as a shader reads them.

use bytemuck::Zeroable;

use super::pyramid::Place;
use super::uniform::{Uniform, uniform};
use crate::picture::layout::{Grid, Picture};
use crate::warp::fade::Gradient;
use crate::warp::noise::{WAVES, Wave};
use crate::warp::pass::Pass;
use crate::warp::plan::{MAX_TERMS, Plan};
use crate::warp::program::MAX_VALUES;
use crate::warp::stage::Stage;

uniform! {
    /// What one dispatch does: some rows of one grid.
    struct Job {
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
        terms: [Term; MAX_TERMS],
    }
}

uniform! {
    /// A [`Pass`]. With its values at zero, a stage moves nothing.
    struct Term {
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
        /// In an exposure's first term, its gauge, as `gauge.wgsl` reads it.
        gauge: [u32; 2],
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
        push_x: [f32; 4],
        push_y: [f32; 4],
    }
}

const _: () = assert!(size_of::<Job>() <= 16 << 10);

pub fn declarations() -> String {
    [
        Job::wgsl(),
        Term::wgsl(),
        FourWaves::wgsl(),
        FourValues::wgsl(),
    ]
    .concat()
}

impl Job {
    /// `source` gives a source's grid, and the row of the input textures at which it starts.
    pub fn new<'a>(
        plan: &Plan,
        source: impl Fn(usize) -> (&'a Grid, usize),
        target: &Grid,
        row_bytes: usize,
    ) -> Self {
        let mut job = Self::blank(plan, target.size, row_bytes);
        // Those that are only for a gauge come after all that are averaged.
        let averaged: usize = plan
            .exposures
            .iter()
            .map(|exposure| exposure.averaged)
            .sum();
        let mut next = [0, averaged];
        for (index, exposure) in plan.exposures.iter().enumerate() {
            let ((grid, top), count) = (source(index), exposure.averaged);
            let number = |term: usize| {
                if term < count {
                    next[0] + term
                } else {
                    next[1] + term - count
                }
            };
            let gradient = exposure.fade.gradient(target);
            let flat_share = if gradient.is_some() {
                0.0
            } else {
                exposure.fade.amount
            };
            job.fill_share += exposure.weight * flat_share;
            for (own, term) in exposure.terms.iter().enumerate() {
                job.terms[number(own)] = Term {
                    share: exposure.weight * (1.0 - flat_share) / count as f32,
                    ..Term::new(&Pass::new(term, grid, target), &plan.picture)
                        .reading(Place::of(grid, top))
                        .faded(gradient.as_ref())
                };
            }
            job.terms[next[0]].gauge = [0, 1].map(|end| {
                let [first, second, third] = exposure.gauge.map(|pair| number(pair[end]));
                u32::from_le_bytes([first, second, third, count].map(|byte| byte as u8))
            });
            next = [next[0] + count, next[1] + exposure.terms.len() - count];
        }
        job.terms[averaged - 1].is_last = 1;
        job.lead = target.lead as f32;
        job
    }

    /// Draws a level of the pyramid of `source`, with one term.
    pub fn halving(plan: &Plan, source: Place, level: usize, row_bytes: usize) -> Self {
        let mut job = Self::blank(plan, source.level(level).size, row_bytes);
        let term = Term {
            unmoved_origin: [0.5; 2],
            unmoved_step: [2.0; 2],
            share: 1.0,
            ..Term::zeroed()
        };
        job.terms[0] = term.reading(source.level(level - 1));
        job
    }

    fn blank(plan: &Plan, size: [usize; 2], row_bytes: usize) -> Self {
        Self {
            fill: plan.fill,
            size: size.map(|side| side as u32),
            row_words: (row_bytes / 4) as u32,
            ..Self::zeroed()
        }
    }

    /// How much a shader reads of a job with this many terms.
    pub const fn size(terms: usize) -> usize {
        size_of::<Self>() - (MAX_TERMS - terms) * size_of::<Term>()
    }

    pub fn bytes(&self, terms: usize) -> &[u8] {
        &bytemuck::bytes_of(self)[..Self::size(terms)]
    }
}

impl Term {
    fn reading(self, place: Place) -> Self {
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
        let mut term = Self {
            coarse_origin: origin.map(|parts| parts.0),
            coarse_step: step.map(|parts| parts.0),
            fine_origin: origin.map(|parts| parts.1),
            fine_step: step.map(|parts| parts.1),
            unmoved_origin: pass.unmoved.map(|line| line.origin as f32),
            unmoved_step: pass.unmoved.map(|line| line.step as f32),
            samples_per_unit: pass.samples_per_unit.map(|samples| samples as f32),
            ..Self::zeroed()
        };
        for stage in &pass.term.stages {
            match stage {
                Stage::Zoom(_) => {}
                Stage::Distortion(distortion) => term.values = bytemuck::cast(distortion.values),
                Stage::Turn(turn) => {
                    (term.coarse_turns, term.fine_turns) = split(turn.turns, 8);
                    term.falloff = turn.falloff;
                }
                Stage::Noise(waves) => {
                    let fours = waves.as_chunks().0;
                    term.waves = std::array::from_fn(|index| FourWaves::new(fours[index], pass));
                }
                Stage::Map(map, displacement) => {
                    let lines = pass.on_map(map, picture);
                    term.map_origin = lines.map(|line| line.origin as f32);
                    term.map_step = lines.map(|line| line.step as f32);
                    term.displacement = *displacement as f32;
                }
            }
        }
        term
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
            push_x: each(&|wave| wave.amplitude[0]),
            push_y: each(&|wave| wave.amplitude[1]),
        }
    }
}

/// A part with `bits` bits after the binary point, and the rest.
fn split(value: f64, bits: u32) -> (f32, f32) {
    let scale = f64::from(1 << bits);
    let coarse = ((value * scale).round() / scale) as f32;
    (coarse, (value - f64::from(coarse)) as f32)
}
