//! The numbers that keyframes and control bindings can turn.

use std::ops::RangeInclusive;

#[derive(Debug)]
pub struct Dial {
    pub name: &'static str,
    pub blurb: &'static str,
    pub range: RangeInclusive<f64>,
    pub field: fn(&mut Params) -> &mut f64,
}

/// Each row makes a field, and through [`DIALS`] a property, a keyframe track and a flag.
macro_rules! params {
    ($($field:ident: $name:expr, $default:literal, $range:expr, $blurb:literal;)*) => {
        #[derive(Clone, Copy, Debug)]
        pub struct Params {
            $(#[doc = $blurb] pub $field: f64,)*
        }

        impl Default for Params {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        pub static DIALS: &[Dial] = &[$(Dial {
            name: $name,
            blurb: $blurb,
            range: $range,
            field: |params| &mut params.$field,
        },)*];
    };
}

pub const ROTATION: &str = "rotation";
pub const NOISE: &str = "noise";
pub const ZOOM: &str = "zoom";
pub const SHUTTER: &str = "shutter";
pub const STREAK: &str = "streak";
pub const STRENGTH: &str = "strength";

params! {
    rotation: ROTATION, 0.0, -100.0..=100.0,
        "Angle in radians; positive turns the picture clockwise";
    x_center: "x-center", 0.5, -1.0..=2.0,
        "Centre of the effect, as a fraction of the width from the left";
    y_center: "y-center", 0.5, -1.0..=2.0,
        "Centre of the effect, as a fraction of the height from the top";
    radius: "radius", 0.5, 0.0..=4.0,
        "Reach of the modes and warps that have one, in frame sizes; \
         0.5 touches the nearest sides";
    noise: NOISE, 0.0, 0.0..=1.0,
        "Greatest push of the animated noise, in frame sizes";
    noise_scale: "noise-scale", 8.0, 0.1..=256.0,
        "Noise features per frame size";
    displacement: "displacement", 0.1, -1.0..=1.0,
        "Greatest push of the displacement map, in frame sizes";
    fade: "fade", 0.0, 0.0..=1.0,
        "Fraction of color mixed into the result";
    zoom: ZOOM, 1.0, 0.01..=100.0,
        "Magnification about the centre";
    strength: STRENGTH, 1.0, 0.0..=4.0,
        "Scales the whole effect; at 0 the picture is untouched";
    amount: "amount", 1.0, -4.0..=4.0,
        "Of the warp; 0 is none, and a negative one is the opposite where there is one";
    frequency: "frequency", 6.0, 0.0..=256.0,
        "The warp's waves per frame size, its wedges, or the fineness of its cells";
    phase: "phase", 0.0, -100.0..=100.0,
        "Of the warp, in cycles";
    shutter: SHUTTER, 0.0, 0.0..=8.0,
        "Motion blur, in frame periods; 0.5 is a film camera's";
    streak: STREAK, 0.0, 0.0..=1.0,
        "Smears the picture along the effect, even a still one";
}
