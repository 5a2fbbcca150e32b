//! Assembles a shader from those files in `shaders/` that a key uses.

use std::fmt::{self, Write};

use screenwarp_shaders as wgsl;

use super::key::{ShaderKey, Step, Task};
use super::{program, texels, uniforms};
use crate::params::choices::{Edge, Interpolation, Mode};
use crate::picture::layout::Grid;
use crate::raster::Map;
use crate::warp::filter::Filter;
use crate::warp::plan::MIN_ALPHA;
use crate::warp::{blur, footprint, glow, region};

/// The compute shader for the grid with that `index` among the `grids` of `key`'s format.
pub fn compute(key: &ShaderKey, grids: &[Grid], index: usize) -> String {
    let mut text = String::from(match key.task.draws_floats() {
        true => wgsl::entries::STORE_FLOATS,
        false => wgsl::entries::STORE,
    });
    write_shade(&mut text, key, grids[index].has_color())
        .and_then(|()| texels::write(&mut text, key, grids, index))
        .expect("a string takes any text");
    text
}

/// The fragment shader for RGBA.
#[cfg(feature = "gl")]
pub fn fragment(key: &ShaderKey) -> String {
    let mut text = String::from(wgsl::entries::FRAGMENT_INPUTS);
    text.push_str(match key.task.draws_floats() {
        true => wgsl::entries::FRAGMENT_FLOATS,
        false => wgsl::entries::FRAGMENT,
    });
    write_shade(&mut text, key, true).expect("a string takes any text");
    text
}

/// Declares constants of a module under their own names.
macro_rules! declare {
    ($text:expr, $module:ident: $($name:ident),+) => {
        $(writeln!($text, "const {} = {:?};", stringify!($name), $module::$name)?;)+
    };
}

/// Writes `prepare` and `shade`, which gives a sample's value. They need `uniforms`, `map_words`,
/// `mask_words`, `floats` and the functions that load texels, and leave open where those come from and where the value goes.
fn write_shade(text: &mut String, key: &ShaderKey, has_color: bool) -> fmt::Result {
    text.push_str(&uniforms::declarations());
    writeln!(
        text,
        "const MIN_ALPHA = {MIN_ALPHA:e}f;
        const IS_ALPHA_WEIGHTED = {};
        fn load_floats(texel: vec2i) -> vec4f {{
            return bitcast<vec4f>(textureLoad(floats, texel, 0));
        }}",
        key.format.is_alpha_weighted(),
    )?;
    let piece = match key.task {
        Task::Warp | Task::CoarseWarp | Task::Halve => return write_warp(text, key, has_color),
        Task::Guide => wgsl::light::GUIDE,
        Task::GlowSums => wgsl::light::GLOW_SUMS,
        Task::GlowBlur => wgsl::light::GLOW_BLUR,
        Task::GlowMix => wgsl::light::GLOW_MIX,
    };
    declare!(text, glow: MIN_WEIGHT);
    writeln!(text, "{piece}fn prepare() {{}}")
}

fn write_warp(text: &mut String, key: &ShaderKey, has_color: bool) -> fmt::Result {
    text.extend([wgsl::MATH, wgsl::TRACE, wgsl::SAMPLE, wgsl::PYRAMID]);
    text.extend([wgsl::light::COLOR, wgsl::SUM]);
    writeln!(
        text,
        "const MAX_SEGMENTS = {}u;
        const IS_COARSE = {};
        const HAS_MANY_SUBFRAMES = {};
        const HAS_SHAPED_FADE = {};
        const HAS_FRINGE = {};
        const HAS_SATURATION = {};",
        uniforms::SEGMENTS,
        key.task == Task::CoarseWarp,
        key.has_many_subframes,
        key.has_shaped_fade,
        key.light.fringe && has_color,
        key.light.saturation && has_color,
    )?;

    declare!(text, region: RIM);
    text.push_str(if key.has_region {
        wgsl::REGION
    } else {
        wgsl::EVERYWHERE
    });

    let mut calls = String::new();
    for step in &key.steps {
        let (function, piece) = match step {
            Step::Distortion(program) => {
                program::write(text, program)?;
                ("distortion", wgsl::stages::DISTORTION)
            }
            Step::Rotation(mode) => {
                text.push_str(mode_piece(*mode));
                ("rotation", wgsl::stages::ROTATION)
            }
            Step::Noise => ("noise", wgsl::stages::NOISE),
            Step::Map { has_floats } => {
                writeln!(text, "const MAP_HAS_FLOATS = {has_floats};")?;
                declare!(text, Map: NEUTRAL);
                ("map", wgsl::stages::MAP)
            }
        };
        text.push_str(piece);
        writeln!(calls, "{function}(trace);")?;
    }
    writeln!(
        text,
        "fn run_stages(trace: ptr<function, Trace>) {{\n{calls}}}"
    )?;

    let interpolation = key.filter.interpolation;
    let (function, piece) = match interpolation {
        Interpolation::Nearest => ("nearest", wgsl::filters::NEAREST),
        Interpolation::Bilinear => ("bilinear", wgsl::filters::BILINEAR),
        Interpolation::Bicubic => ("bicubic", wgsl::filters::BICUBIC),
    };
    writeln!(
        text,
        "{piece}fn interpolate(position: vec2f) -> vec4f {{
            return {function}(position, source_first, source_size);
        }}"
    )?;
    text.push_str(match key.filter.edge {
        Edge::Clamp => wgsl::edges::CLAMP,
        Edge::Mirror => wgsl::edges::MIRROR,
        Edge::Wrap => wgsl::edges::WRAP,
        Edge::Color => wgsl::edges::COLOR,
    });
    if interpolation != Interpolation::Bilinear {
        text.push_str(wgsl::filters::BILINEAR);
    }
    match key.filter.blurs {
        true => write_blur(text)?,
        false => text.push_str(wgsl::SHARP),
    }
    match key.filter.antialias {
        true => write_footprint(text, key.filter),
        false => text.write_str(wgsl::POINT),
    }
}

fn write_blur(text: &mut String) -> fmt::Result {
    text.push_str(wgsl::BLUR);
    declare!(text, blur: RAMP, MAX_LENGTH, WIDTH_SMEAR);
    let [a, b, c, d] = blur::ENLARGING;
    writeln!(text, "const ENLARGING = vec4f({a}, {b}, {c}, {d});")
}

fn write_footprint(text: &mut String, filter: Filter) -> fmt::Result {
    text.push_str(wgsl::FOOTPRINT);
    declare!(text, footprint: REACH, MAX_REACH, MAX_PROBES, MAX_SLOPE, BLURRED_REACH);
    declare!(text, footprint: LEVELS, FINEST_REACH, LONG_REACH, SHORT_REACH, HANDOVER);
    declare!(text, footprint: SHARED_REACH, SHARED_STEPS, MAX_ALONG, MAX_ASIDE, MAX_TWIST);
    let [near, far] = footprint::SPACING;
    writeln!(
        text,
        "const SPACING = vec2f({near}, {far});
        const IS_BILINEAR = {};",
        filter.interpolation == Interpolation::Bilinear,
    )
}

fn mode_piece(mode: Mode) -> &'static str {
    match mode {
        Mode::Spiral => wgsl::modes::SPIRAL,
        Mode::Twist => wgsl::modes::TWIST,
        Mode::Twirl => wgsl::modes::TWIRL,
        Mode::Swirl => wgsl::modes::SWIRL,
        Mode::Smooth => wgsl::modes::SMOOTH,
        Mode::Exponential => wgsl::modes::EXPONENTIAL,
        Mode::Rotate => wgsl::modes::ROTATE,
    }
}
