//! The named warps. Each is the formula in the file of its name, which the build checks.

use std::sync::OnceLock;

use super::formula::Formula;

macro_rules! warps {
    ($($variant:ident: $name:literal, $look:literal;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
        #[enum_type(name = "GstScreenWarpWarp")]
        pub enum Warp {
            #[default]
            #[enum_value(name = "No named warp")]
            None,
            $(#[enum_value(name = $look, nick = $name)] $variant,)*
        }

        impl Warp {
            /// With the name and the look of each.
            #[cfg(any(test, feature = "cli"))]
            pub const ALL: &[(Self, &str, &str)] = &[$((Self::$variant, $name, $look),)*];

            pub fn formula(self) -> Option<&'static Formula> {
                match self {
                    Self::None => None,
                    $(Self::$variant => {
                        static PARSED: OnceLock<Formula> = OnceLock::new();
                        parsed(&PARSED, include_str!(concat!("../../shaders/warps/", $name, ".wgsl")))
                    })*
                }
            }
        }
    };
}

// Programs know them by number too, so new ones go last.
warps! {
    Bulge: "bulge", "Swells the middle, within the radius";
    Pinch: "pinch", "Sucks the middle in, within the radius";
    Sphere: "sphere", "Wraps the middle on a ball of the radius";
    Fisheye: "fisheye", "A barrel over the whole frame, or a pincushion if the amount is negative";
    Ripple: "ripple", "Rings that travel outward with the phase";
    Wave: "wave", "The wavy lines of a television flashback";
    Shockwave: "shockwave", "One ring that crosses the radius in each cycle of the phase";
    Mirror: "mirror", "Folds the left side onto the right, or the other way if the amount is negative";
    Kaleidoscope: "kaleidoscope", "As many mirrored wedges as the frequency";
    Tunnel: "tunnel", "Keeps a disc, and draws its rim out to the edges";
    Stretch: "stretch", "Shrinks the middle, and stretches the ring round it";
    Square: "square", "Magnifies a square in the middle";
    Polar: "polar", "Rolls the picture up round the centre";
    Tilt: "tilt", "A plane that leans away";
    Frost: "frost", "Frosted glass, with 30 grains for each of the frequency";
    Pixelate: "pixelate", "Square cells, 6 for each of the frequency";
}

/// It fails only if the system has no thread to give.
fn parsed(place: &'static OnceLock<Formula>, text: &str) -> Option<&'static Formula> {
    place.get().or_else(|| {
        let formula = text.parse().ok()?;
        Some(place.get_or_init(|| formula))
    })
}
