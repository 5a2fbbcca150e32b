//! The plan as the shaders read it. `shaders/job.wgsl` explains the fields.

use bytemuck::{Pod, Zeroable};

use crate::warp::footprint::{MAX_PROBES, REACH, SPACING};
use crate::warp::format::ALPHA;
use crate::warp::layout::Layer;
use crate::warp::noise::{self, WAVES};
use crate::warp::plan::{MIN_ALPHA, Pass, Plan};

const UNWEIGHTED: u32 = 0;
const BY_CHANNEL: u32 = 1;
const BY_PLANE: u32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Wave {
    frequency: [f32; 2],
    amplitude: [f32; 2],
    phase: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    coarse_origin: [f32; 2],
    coarse_step: [f32; 2],
    fine_origin: [f32; 2],
    fine_step: [f32; 2],
    map_origin: [f32; 2],
    map_step: [f32; 2],
    samples_per_unit: [f32; 2],
    size: [u32; 2],

    fill: [f32; 4],
    written: [u32; 4],
    alpha_channel: [f32; 4],

    coarse_turns: f32,
    fine_turns: f32,
    falloff: f32,
    displacement: f32,

    mode: u32,
    wave_count: u32,
    taps: u32,
    edge: u32,

    field: u32,
    fields: u32,
    weighting: u32,
    fade: f32,

    channels: u32,
    sample_bytes: u32,
    max_code: f32,
    shift: u32,

    big_endian: u32,
    row_words: u32,
    fill_alpha: f32,
    min_alpha: f32,

    max_probes: [i32; 2],
    probe_reach: f32,
    probe_spacing: f32,

    waves: [Wave; WAVES],
}

impl Job {
    /// `stride` is the distance in bytes between rows of the output.
    pub fn new(plan: &Plan, pass: &Pass, layer: &Layer, stride: usize) -> Self {
        let format = plan.layout.picture.format;
        let origin = pass.units.map(|line| split(line.origin, 20));
        let step = pass.units.map(|line| split(line.step, 20));
        let (coarse_turns, fine_turns) = split(plan.turns, 8);
        let components = layer.components;
        Self {
            coarse_origin: origin.map(|parts| parts.0),
            coarse_step: step.map(|parts| parts.0),
            fine_origin: origin.map(|parts| parts.1),
            fine_step: step.map(|parts| parts.1),
            map_origin: pass.map.map(|line| line.origin as f32),
            map_step: pass.map.map(|line| line.step as f32),
            samples_per_unit: pass.units.map(|line| line.step.recip() as f32),
            size: pass.size.map(|side| side as u32),

            fill: components.map(|component| component.map_or(0.0, |index| plan.fill[index])),
            written: components.map(|component| component.is_some().into()),
            alpha_channel: components.map(|component| (component == Some(ALPHA)).into()),

            coarse_turns,
            fine_turns,
            falloff: plan.falloff,
            displacement: plan.map.map_or(0.0, |_| plan.displacement),

            mode: plan.mode as u32,
            wave_count: plan.waves.map_or(0, |_| WAVES as u32),
            taps: plan.interpolation.taps() as u32,
            edge: plan.edge as u32,

            field: pass.field as u32,
            fields: plan.fields as u32,
            weighting: match layer.channel_of(ALPHA) {
                _ if !plan.alpha_weighted => UNWEIGHTED,
                Some(_) => BY_CHANNEL,
                None => BY_PLANE,
            },
            fade: plan.fade,

            channels: layer.channels as u32,
            sample_bytes: format.sample.bytes as u32,
            max_code: format.sample.max_code() as f32,
            shift: format.sample.shift,

            big_endian: format.sample.big_endian.into(),
            row_words: (stride / 4) as u32,
            fill_alpha: plan.fill[ALPHA],
            min_alpha: MIN_ALPHA,

            max_probes: if plan.antialias { MAX_PROBES } else { [0, 0] },
            probe_reach: REACH,
            probe_spacing: SPACING,

            waves: plan.waves.map_or(Zeroable::zeroed(), |waves| {
                waves.map(|wave| Wave::new(&wave, pass))
            }),
        }
    }
}

impl Wave {
    fn new(wave: &noise::Wave, pass: &Pass) -> Self {
        let [across, down] = [0, 1].map(|axis| wave.frequency[axis] * pass.units[axis].origin);
        Self {
            frequency: [0, 1].map(|axis| (wave.frequency[axis] * pass.units[axis].step) as f32),
            amplitude: [0, 1].map(|axis| (wave.amplitude[axis] / pass.units[axis].step) as f32),
            phase: [(wave.phase + across + down).fract() as f32; 4],
        }
    }
}

/// A part with `bits` bits after the binary point, and the rest.
fn split(value: f64, bits: u32) -> (f32, f32) {
    let scale = f64::from(1 << bits);
    let coarse = ((value * scale).round() / scale) as f32;
    (coarse, (value - f64::from(coarse)) as f32)
}
