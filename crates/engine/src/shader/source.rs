//! Assembles a shader from those files in `shaders/` that a key uses.

use std::fmt::{self, Write};

use screenwarp_shaders as wgsl;

use super::key::{ShaderKey, Step};
use super::{program, texels, uniforms};
use crate::params::choices::{Edge, Interpolation, Mode};
use crate::picture::layout::Grid;
use crate::warp::filter::Filter;
use crate::warp::footprint;
use crate::warp::plan::{MAX_SUBFRAMES, MIN_ALPHA};

/// The compute shader that draws one grid of `key`'s format.
pub fn compute(key: &ShaderKey, grid: &Grid) -> String {
    let mut text = String::from(wgsl::STORE);
    write_shade(&mut text, key)
        .and_then(|()| texels::write(&mut text, key, grid))
        .expect("a string takes any text");
    text
}

/// The fragment shader that draws RGBA.
#[cfg(feature = "gl")]
pub fn fragment(key: &ShaderKey) -> String {
    let mut text = String::from(wgsl::FRAGMENT);
    write_shade(&mut text, key).expect("a string takes any text");
    text
}

/// Writes `shade`, which gives a sample's value. It needs `uniforms`, `displacement_map` and `load`,
/// and leaves open where those come from and where the value goes.
fn write_shade(text: &mut String, key: &ShaderKey) -> fmt::Result {
    text.extend([wgsl::MATH, wgsl::TRACE, wgsl::SAMPLE, wgsl::SUM]);
    text.push_str(&uniforms::declarations());
    writeln!(
        text,
        "const MIN_ALPHA = {MIN_ALPHA:e}f;
        const MAX_SUBFRAMES = {MAX_SUBFRAMES}u;
        const HAS_MANY_SUBFRAMES = {};
        const HAS_SHAPED_FADE = {};
        const IS_ALPHA_WEIGHTED = {};",
        key.has_many_subframes,
        key.has_shaped_fade,
        key.format.is_alpha_weighted(),
    )?;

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
            Step::Map => ("map", wgsl::stages::MAP),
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
            return {function}(position, subframe.source_first, subframe.source_size);
        }}"
    )?;
    text.push_str(match key.filter.edge {
        Edge::Clamp => wgsl::edges::CLAMP,
        Edge::Mirror => wgsl::edges::MIRROR,
        Edge::Wrap => wgsl::edges::WRAP,
        Edge::Color => wgsl::edges::COLOR,
    });
    text.push_str(match key.filter.blurs {
        true => wgsl::GAP,
        false => "fn measure_gap(sample: vec2u, number: u32) {}\n",
    });
    match key.filter.has_pyramid() {
        true => write_footprint(text, key.filter),
        false => text.write_str(wgsl::POINT),
    }
}

fn write_footprint(text: &mut String, filter: Filter) -> fmt::Result {
    let (is_bilinear, antialiases) = (
        filter.interpolation == Interpolation::Bilinear,
        filter.antialias,
    );
    text.push_str(wgsl::FOOTPRINT);
    if !is_bilinear {
        text.push_str(wgsl::filters::BILINEAR);
    }
    macro_rules! declare {
        ($($name:ident),+) => {
            $(writeln!(text, "const {} = {:?};", stringify!($name), footprint::$name)?;)+
        };
    }
    declare!(
        REACH,
        MAX_REACH,
        MAX_PROBES,
        MAX_SLOPE,
        SHARP_GAP,
        BLURRED_REACH
    );
    declare!(LEVELS, FINEST_REACH, LONG_REACH, SHORT_REACH, HANDOVER);
    declare!(SHARED_REACH, SHARED_STEPS, MAX_ALONG, MAX_ASIDE, MAX_TWIST);
    let [near, far] = footprint::SPACING;
    writeln!(
        text,
        "const SPACING = vec2f({near}, {far});
        const ANTIALIASES = {antialiases};
        const IS_BILINEAR = {is_bilinear};"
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
