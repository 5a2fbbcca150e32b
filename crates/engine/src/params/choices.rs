//! The parameters that have a few named values. Programs know those by number too, so new ones go last.

use screenwarp_shaders::WARPS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub name: &'static str,
    pub help: &'static str,
}

/// A type with one value for each of its [`Self::CHOICES`].
pub trait Enumeration: Copy {
    const CHOICES: &'static [Choice];

    fn from_index(index: usize) -> Option<Self>;

    fn index(self) -> usize;

    fn all() -> impl Iterator<Item = Self> + Clone {
        (0..).map_while(Self::from_index)
    }
}

macro_rules! enumerations {
    ($($(#[$doc:meta])* $type:ident { $($variant:ident: $name:literal, $help:literal;)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
        pub enum $type {
            $(#[doc = $help] $variant,)*
        }

        impl Enumeration for $type {
            const CHOICES: &'static [Choice] = &[$(Choice { name: $name, help: $help },)*];

            fn from_index(index: usize) -> Option<Self> {
                [$(Self::$variant,)*].get(index).copied()
            }

            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}

enumerations! {
    /// How the rotation varies with the distance from the centre.
    Mode {
        Spiral: "spiral", "Turns more with distance, over the whole frame";
        Twist: "twist", "Turns most at the centre, over the whole frame";
        Twirl: "twirl", "Falls in a straight line to zero at the radius";
        Swirl: "swirl", "Falls as a square to zero at the radius";
        Smooth: "smooth", "Falls in an S-curve to zero at the radius";
        Exponential: "exponential", "Decays exponentially, to almost zero at the radius";
        Rotate: "rotate", "Turns everything by the same angle";
    }

    Shape {
        Frame: "frame", "Stretched with the frame";
        Circle: "circle", "Round on the display";
    }

    Interpolation {
        Nearest: "nearest", "The nearest pixel";
        Bilinear: "bilinear", "Linear, from 2x2 pixels";
        Bicubic: "bicubic", "Catmull-Rom, from 4x4 pixels";
    }

    Edge {
        Clamp: "clamp", "The nearest border pixel";
        Mirror: "mirror", "The picture, mirrored";
        Wrap: "wrap", "The picture, repeated";
        Color: "color", "The color property";
    }

    FadeShape {
        Flat: "flat", "Evenly, all over";
        Center: "center", "From the centre outward";
        Edges: "edges", "From the corners inward";
    }

    MapType {
        Displacement: "displacement", "Red and green shift the place that a pixel is read from";
        St: "st", "Red and green are that place, from the bottom left corner, as in Nuke and Resolve";
    }

    MaskChannel {
        Auto: "auto", "Alpha if the mask's first frame has transparency, and otherwise luma";
        Alpha: "alpha", "Opaque takes the effect";
        Luma: "luma", "White takes the effect";
    }

    Easing {
        Linear: "linear", "At a steady rate";
        Smooth: "smooth", "Slowly at each key";
        Step: "step", "In a jump at each key";
    }

    TimeBase {
        Stream: "stream", "The position in the stream";
        Running: "running", "The time spent playing";
    }

    Backend {
        Auto: "auto", "The CPU, until a hardware GPU has proved right and about as fast";
        Gpu: "gpu", "Any GPU adapter, even one in software";
        Cpu: "cpu", "The CPU";
    }

    /// The newest instructions that may be used.
    InstructionSet {
        Auto: "auto", "The best that the processor has";
        Avx2: "avx2", "Nothing newer than AVX2";
        Sse4_2: "sse4.2", "Nothing newer than SSE4.2";
        Portable: "portable", "Plain code, as the compiler vectorises it";
    }
}

/// One of the named warps in `shaders/`, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warp(usize);

impl Warp {
    pub const NONE: Self = Self(0);
}

impl Enumeration for Warp {
    const CHOICES: &'static [Choice] = &{
        let none = Choice {
            name: "none",
            help: "No named warp",
        };
        let (mut choices, mut index) = ([none; WARPS.len() + 1], 0);
        while index < WARPS.len() {
            choices[index + 1].name = WARPS[index].name;
            choices[index + 1].help = WARPS[index].help;
            index += 1;
        }
        choices
    };

    fn from_index(index: usize) -> Option<Self> {
        (index <= WARPS.len()).then_some(Self(index))
    }

    fn index(self) -> usize {
        self.0
    }
}
