//! Assembles a shader from those files in `shaders/` that a shape uses.

use std::fmt::{self, Write};

use super::shape::{Shape, Step};
use super::{job, program, texels};
use crate::picture::layout::Grid;
use crate::warp::footprint;
use crate::warp::look::{Edge, Filter, Interpolation, Mode};
use crate::warp::plan::{MAX_TERMS, MIN_ALPHA};

macro_rules! piece {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+)
    };
}

/// The compute shader that draws one grid of `shape`'s format.
pub fn compute(shape: &Shape, grid: &Grid) -> String {
    let mut text = String::from(piece!("store"));
    write_shade(&mut text, shape)
        .and_then(|()| texels::write(&mut text, shape, grid))
        .expect("a string takes any text");
    text
}

/// The fragment shader that draws RGBA.
#[cfg(feature = "gl")]
pub fn fragment(shape: &Shape) -> String {
    let mut text = String::from(piece!("fragment"));
    write_shade(&mut text, shape).expect("a string takes any text");
    text
}

/// Writes `shade`, which gives a sample's value. It needs `job`, `displacement_map` and `load`,
/// and leaves open where those come from and where the value goes.
fn write_shade(text: &mut String, shape: &Shape) -> fmt::Result {
    text.push_str(piece!("math", "trace", "sample", "sum"));
    text.push_str(&job::declarations());
    writeln!(
        text,
        "const MIN_ALPHA = {MIN_ALPHA:e}f;
        const MAX_TERMS = {MAX_TERMS}u;
        const HAS_MANY_TERMS = {};
        const HAS_SHAPED_FADE = {};
        const IS_ALPHA_WEIGHTED = {};",
        shape.has_many_terms,
        shape.has_shaped_fade,
        shape.format.is_alpha_weighted(),
    )?;

    let mut calls = String::new();
    for step in &shape.steps {
        let (function, piece) = match step {
            Step::Distortion(program) => {
                program::write(text, program)?;
                ("distortion", piece!("stages/distortion"))
            }
            Step::Turn(mode) => {
                text.push_str(mode_piece(*mode));
                ("turn", piece!("stages/turn"))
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

    let interpolation = shape.filter.interpolation;
    let (function, piece) = match interpolation {
        Interpolation::Nearest => ("nearest", piece!("filters/nearest")),
        Interpolation::Bilinear => ("bilinear", piece!("filters/bilinear")),
        Interpolation::Bicubic => ("bicubic", piece!("filters/bicubic")),
    };
    writeln!(
        text,
        "{piece}fn interpolate(position: vec2f) -> vec4f {{
            return {function}(position, term.source_first, term.source_size);
        }}"
    )?;
    text.push_str(match shape.filter.edge {
        Edge::Clamp => piece!("edges/clamp"),
        Edge::Mirror => piece!("edges/mirror"),
        Edge::Wrap => piece!("edges/wrap"),
        Edge::Color => piece!("edges/color"),
    });
    text.push_str(match shape.filter.blurs {
        true => piece!("gauge"),
        false => "fn gauge(sample: vec2u, number: u32) {}\n",
    });
    match shape.filter.has_pyramid() {
        true => write_footprint(text, shape.filter),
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
    declare!(STRAND_REACH, STRAND_STEPS, MAX_ALONG, MAX_ASIDE, MAX_TWIST);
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
