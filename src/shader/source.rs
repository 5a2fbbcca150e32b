//! Assembles a shader from those files in `shaders/` that a key uses.

use std::fmt::{self, Write};

use super::key::{ShaderKey, Step};
use super::{program, texels, uniforms};
use crate::picture::layout::Grid;
use crate::warp::footprint;
use crate::warp::look::{Edge, Filter, Interpolation, Mode};
use crate::warp::plan::{MAX_SUBFRAMES, MIN_ALPHA};

macro_rules! piece {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+)
    };
}

/// The compute shader that draws one grid of `key`'s format.
pub fn compute(key: &ShaderKey, grid: &Grid) -> String {
    let mut text = String::from(piece!("store"));
    write_shade(&mut text, key)
        .and_then(|()| texels::write(&mut text, key, grid))
        .expect("a string takes any text");
    text
}

/// The fragment shader that draws RGBA.
#[cfg(feature = "gl")]
pub fn fragment(key: &ShaderKey) -> String {
    let mut text = String::from(piece!("fragment"));
    write_shade(&mut text, key).expect("a string takes any text");
    text
}

/// Writes `shade`, which gives a sample's value. It needs `uniforms`, `displacement_map` and `load`,
/// and leaves open where those come from and where the value goes.
fn write_shade(text: &mut String, key: &ShaderKey) -> fmt::Result {
    text.push_str(piece!("math", "trace", "sample", "sum"));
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
                ("distortion", piece!("stages/distortion"))
            }
            Step::Rotation(mode) => {
                text.push_str(mode_piece(*mode));
                ("rotation", piece!("stages/rotation"))
            }
            Step::Noise => ("noise", piece!("stages/noise")),
            Step::Map => ("map", piece!("stages/map")),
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
        Interpolation::Nearest => ("nearest", piece!("filters/nearest")),
        Interpolation::Bilinear => ("bilinear", piece!("filters/bilinear")),
        Interpolation::Bicubic => ("bicubic", piece!("filters/bicubic")),
    };
    writeln!(
        text,
        "{piece}fn interpolate(position: vec2f) -> vec4f {{
            return {function}(position, subframe.source_first, subframe.source_size);
        }}"
    )?;
    text.push_str(match key.filter.edge {
        Edge::Clamp => piece!("edges/clamp"),
        Edge::Mirror => piece!("edges/mirror"),
        Edge::Wrap => piece!("edges/wrap"),
        Edge::Color => piece!("edges/color"),
    });
    text.push_str(match key.filter.blurs {
        true => piece!("gap"),
        false => "fn measure_gap(sample: vec2u, number: u32) {}\n",
    });
    match key.filter.has_pyramid() {
        true => write_footprint(text, key.filter),
        false => text.write_str(piece!("point")),
    }
}

fn write_footprint(text: &mut String, filter: Filter) -> fmt::Result {
    let (is_bilinear, antialiases) = (
        filter.interpolation == Interpolation::Bilinear,
        filter.antialias,
    );
    text.push_str(piece!("footprint"));
    if !is_bilinear {
        text.push_str(piece!("filters/bilinear"));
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
        Mode::Spiral => piece!("modes/spiral"),
        Mode::Twist => piece!("modes/twist"),
        Mode::Twirl => piece!("modes/twirl"),
        Mode::Swirl => piece!("modes/swirl"),
        Mode::Smooth => piece!("modes/smooth"),
        Mode::Exponential => piece!("modes/exponential"),
        Mode::Rotate => piece!("modes/rotate"),
    }
}
