//! The names that a formula can use without declaring them.

use std::f64::consts::{PI, TAU};

/// A number that a formula is given. All but the point are the same for a whole frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// These have their axis.
    Point(usize),
    Frame(usize),
    Center(usize),
    Time,
    Phase,
    Amount,
    Frequency,
    Radius,
    Aspect,
    /// It has no name, and scales what a formula does.
    Strength,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Number(f64),
    Scalar(Input),
    Pair(fn(usize) -> Input),
    Truth(bool),
}

pub const VALUES: [(&str, Meaning); 13] = [
    ("p", Meaning::Pair(Input::Point)),
    ("t", Meaning::Scalar(Input::Time)),
    ("phase", Meaning::Scalar(Input::Phase)),
    ("amount", Meaning::Scalar(Input::Amount)),
    ("frequency", Meaning::Scalar(Input::Frequency)),
    ("radius", Meaning::Scalar(Input::Radius)),
    ("frame", Meaning::Pair(Input::Frame)),
    ("center", Meaning::Pair(Input::Center)),
    ("aspect", Meaning::Scalar(Input::Aspect)),
    ("PI", Meaning::Number(PI)),
    ("TAU", Meaning::Number(TAU)),
    ("true", Meaning::Truth(true)),
    ("false", Meaning::Truth(false)),
];

pub const TYPES: &str = "f32 vec2f vec3f bool vec2 vec3";

pub const FUNCTIONS: &str = "abs acos all any asin atan atan2 ceil clamp cos distance dot exp exp2 floor \
    fract inverseSqrt length log log2 max min mix normalize pow round saturate select sign sin \
    smoothstep sqrt step tan tanh trunc";

/// The statements that somebody who knows WGSL might try.
pub const STATEMENTS: &str = "if else for while loop switch var const fn struct discard override";

/// Names that a shader from Shadertoy has, and what a formula has in their place.
pub const FROM_GLSL: [(&str, &str); 13] = [
    (
        "float int",
        "let x = 1.0; for a value, and f32(x) for a conversion",
    ),
    ("vec4 ivec2", "vec2f or vec3f"),
    (
        "mod",
        "x - y * floor(x / y) for mod(x, y), or x % y if x is never negative",
    ),
    ("inversesqrt", "inverseSqrt"),
    ("radians", "x * PI / 180 for radians(x)"),
    (
        "mat2",
        "vec2f(c * p.x - s * p.y, s * p.x + c * p.y) to rotate, with the angle's cosine c and sine s",
    ),
    ("iTime iGlobalTime time", "t"),
    (
        "iResolution resolution",
        "frame, which is in units rather than pixels",
    ),
    ("iMouse", "center, which x-center and y-center set"),
    (
        "fragCoord gl_FragCoord",
        "p, which is in units from the centre, with y down",
    ),
    (
        "uv",
        "let uv = p / frame + center; first, and end with (uv - center) * frame",
    ),
    (
        "texture texture2D iChannel0 fragColor gl_FragColor",
        "only the point to read from, as the last expression",
    ),
    ("void mainImage", "only the lines within the function"),
];

pub fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
