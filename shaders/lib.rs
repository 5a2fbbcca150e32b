//! The WGSL of screenwarp: the pieces that the engine assembles shaders from, and the named warps.

macro_rules! pieces {
    ($($constant:ident: $file:literal;)*) => {
        $(pub const $constant: &str = include_str!($file);)*
    };
}

pieces! {
    BLUR: "blur.wgsl";
    EVERYWHERE: "everywhere.wgsl";
    FOOTPRINT: "footprint.wgsl";
    MATH: "math.wgsl";
    POINT: "point.wgsl";
    PYRAMID: "pyramid.wgsl";
    REGION: "region.wgsl";
    SAMPLE: "sample.wgsl";
    SHARP: "sharp.wgsl";
    SUM: "sum.wgsl";
    TRACE: "trace.wgsl";
}

pub mod edges {
    pieces! {
        CLAMP: "edges/clamp.wgsl";
        COLOR: "edges/color.wgsl";
        MIRROR: "edges/mirror.wgsl";
        WRAP: "edges/wrap.wgsl";
    }
}

pub mod entries {
    pieces! {
        FRAGMENT: "entries/fragment.wgsl";
        FRAGMENT_FLOATS: "entries/fragment_floats.wgsl";
        FRAGMENT_INPUTS: "entries/fragment_inputs.wgsl";
        STORE: "entries/store.wgsl";
        STORE_FLOATS: "entries/store_floats.wgsl";
    }
}

pub mod light {
    pieces! {
        COLOR: "light/color.wgsl";
        GLOW_BLUR: "light/glow_blur.wgsl";
        GLOW_MIX: "light/glow_mix.wgsl";
        GLOW_SUMS: "light/glow_sums.wgsl";
        GUIDE: "light/guide.wgsl";
    }
}

pub mod filters {
    pieces! {
        BICUBIC: "filters/bicubic.wgsl";
        BILINEAR: "filters/bilinear.wgsl";
        NEAREST: "filters/nearest.wgsl";
    }
}

pub mod modes {
    pieces! {
        EXPONENTIAL: "modes/exponential.wgsl";
        ROTATE: "modes/rotate.wgsl";
        SMOOTH: "modes/smooth.wgsl";
        SPIRAL: "modes/spiral.wgsl";
        SWIRL: "modes/swirl.wgsl";
        TWIRL: "modes/twirl.wgsl";
        TWIST: "modes/twist.wgsl";
    }
}

pub mod stages {
    pieces! {
        DISTORTION: "stages/distortion.wgsl";
        MAP: "stages/map.wgsl";
        NOISE: "stages/noise.wgsl";
        ROTATION: "stages/rotation.wgsl";
    }
}

pub struct NamedWarp {
    pub name: &'static str,
    pub help: &'static str,
    pub formula: &'static str,
}

macro_rules! warps {
    ($($name:literal, $help:literal;)*) => {
        pub const WARPS: &[NamedWarp] = &[$(NamedWarp {
            name: $name,
            help: $help,
            formula: include_str!(concat!("warps/", $name, ".wgsl")),
        },)*];
    };
}

// Programs know them by number too, so new ones go last.
warps! {
    "bulge", "Swells the middle, within the radius";
    "pinch", "Sucks the middle in, within the radius";
    "sphere", "Wraps the middle on a ball of the radius";
    "fisheye", "A barrel over the whole frame, or a pincushion if the amount is negative";
    "ripple", "Rings that travel outward with the phase";
    "wave", "The wavy lines of a television flashback";
    "shockwave", "One ring that crosses the radius in each cycle of the phase";
    "mirror", "Folds the left side onto the right, or the other way if the amount is negative";
    "kaleidoscope", "As many mirrored wedges as the frequency";
    "tunnel", "Keeps a disc, and draws its rim out to the edges";
    "stretch", "Shrinks the middle, and stretches the ring round it";
    "square", "Magnifies a square in the middle";
    "polar", "Rolls the picture up round the centre";
    "tilt", "A plane that leans away";
    "frost", "Frosted glass, whose number of grains is 30 times the frequency";
    "pixelate", "Square cells, whose number is 6 times the frequency";
}
