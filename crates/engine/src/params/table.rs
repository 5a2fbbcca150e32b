//! The one table of parameters. A row gives a property, a flag of the command, a control on the page of `tune`
//! and in editors, a line in the manual and, if it animates, a keyframe track.

use super::choices::{
    Backend, Easing, Edge, Enumeration, FadeShape, InstructionSet, Interpolation, MapType,
    MaskChannel, Mode, Shape, TimeBase, Warp,
};
use super::value::{Field, Kind, Syntax, Unit, Value};

#[derive(Debug)]
pub struct Param {
    /// Editors store parameters in this order. So it never changes, and a new row takes the next number.
    pub number: usize,
    pub name: &'static str,
    pub help: &'static str,
    pub group: Group,
    pub kind: Kind,
    flags: &'static [Flag],
    /// Texts and files have no field in [`Params`].
    field: Option<Accessors>,
}

#[derive(Debug)]
struct Accessors {
    read: fn(&Params) -> Value,
    write: fn(&mut Params, &Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// Most looks use the parameter, so hosts show it first.
    Common,
    /// The parameter takes a keyframe track and a control binding.
    Animates,
    /// A track multiplies the parameter's value, where other tracks replace the value.
    TrackMultiplies,
    /// Programs move the parameter while frames play. It takes a control binding, and has no flag in the command.
    ForPrograms,
    /// Setting the parameter to any value ends the default effect.
    Effect,
    /// The parameter is no effect in a preset that was saved before format 3.
    EffectSinceFormat3,
    /// Presets do not store the parameter.
    NotInPresets,
    /// Only a mix of two pictures has the parameter.
    MixOnly,
    /// The parameter needs regions of interest, which only a pipeline with a detector has.
    NeedsDetector,
}

const fn measure(min: f64, max: f64, unit: Unit) -> Kind {
    Kind::Number { min, max, unit }
}

const fn number(min: f64, max: f64) -> Kind {
    measure(min, max, Unit::None)
}

const fn choice<T: Enumeration>() -> Kind {
    Kind::Choice(T::CHOICES)
}

macro_rules! accessors {
    () => {
        None
    };
    ($field:ident) => {
        Some(Accessors {
            read: |params| params.$field.to_value(),
            write: |params, value| {
                params.$field = Field::from_value(value).unwrap_or(params.$field)
            },
        })
    };
}

macro_rules! params {
    ($($group:ident $title:literal {$(
        $number:literal $name:literal $(=> $field:ident: $type:ty = $default:expr)?, $kind:expr, [$($flag:ident),*], $help:literal;
    )*})*) => {
        /// The values of all parameters that are neither a text nor a file.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Params {
            $($($(pub $field: $type,)?)*)*
        }

        impl Default for Params {
            fn default() -> Self {
                Self { $($($($field: $default,)?)*)* }
            }
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Group {
            $($group,)*
        }

        impl Group {
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$group => $title,)*
                }
            }
        }

        pub static PARAMS: &[Param] = &[$($(Param {
            number: $number,
            name: $name,
            help: $help,
            group: Group::$group,
            kind: $kind,
            flags: &[$(Flag::$flag),*],
            field: accessors!($($field)?),
        },)*)*];
    };
}

params! {
    Preset "Preset" {
        1 "preset", Kind::Text(Syntax::PresetName), [Common, NotInPresets],
            "A built-in or saved preset, which gives the values that you do not set yourself";
        2 "strength" => strength: f64 = 1.0, number(0.0, 4.0), [Common, Animates, TrackMultiplies, NotInPresets],
            "Scales the whole effect; at 0 the picture is untouched";
    }
    Animation "Animation" {
        3 "keyframes", Kind::Text(Syntax::Keyframes), [Effect],
            "Values at given times, as TIME=VALUE; a track with no name sets rotation, as in 0=0,1=8,end=0;fade:end-1=0,end=1";
        4 "keyframes-file", Kind::File(Syntax::Keyframes), [Effect],
            "Path of more keyframes, as text or as a CSV table with a column called time";
        5 "easing" => easing: Easing = Easing::Smooth, choice::<Easing>(), [],
            "How values move between keyframes";
        6 "repeat" => repeat: bool = false, Kind::Switch, [],
            "Start the keyframes over after the last key";
        7 "time-base" => time_base: TimeBase = TimeBase::Stream, choice::<TimeBase>(), [],
            "The clock that drives the effect";
    }
    Cues "Cues" {
        8 "cues", Kind::Text(Syntax::Cues), [NotInPresets],
            "When the effect plays, as in 12,47.5,end-3; with manual, only the trigger signal plays it";
        9 "cue-length" => cue_length: f64 = 0.0, measure(0.0, 86_400.0, Unit::Seconds), [NotInPresets],
            "Seconds that a cue lasts; at 0, a one-shot keeps its length, a steady effect runs until the next cue, and a transition takes 1.5 s";
        10 "cue-ramp" => cue_ramp: f64 = 0.3, measure(0.0, 60.0, Unit::Seconds), [NotInPresets],
            "Seconds in which a steady effect eases in and out on a cue";
    }
    Swirl "Swirl and zoom" {
        11 "rotation" => rotation: f64 = 0.0, measure(-100.0, 100.0, Unit::Radians), [Common, Animates, Effect],
            "Angle in radians; positive turns the picture clockwise";
        12 "speed" => speed: f64 = 3.0, measure(-100.0, 100.0, Unit::RadiansPerSecond), [Common, Effect],
            "Radians added to the angle each second; the default is 0 in a transition, in an editor, and once you choose another effect";
        13 "mode" => mode: Mode = Mode::Spiral, choice::<Mode>(), [],
            "How the rotation varies with distance";
        14 "shape" => shape: Shape = Shape::Frame, choice::<Shape>(), [],
            "The shape of the swirl";
        15 "x-center" => x_center: f64 = 0.5, number(-1.0, 2.0), [Animates],
            "Centre of the effect, as a fraction of the width from the left";
        16 "y-center" => y_center: f64 = 0.5, number(-1.0, 2.0), [Animates],
            "Centre of the effect, as a fraction of the height from the top";
        17 "radius" => radius: f64 = 0.5, number(0.0, 4.0), [Common, Animates],
            "Reach of the modes and warps that have one, in frame sizes; 0.5 touches the nearest sides";
        18 "zoom" => zoom: f64 = 1.0, number(0.01, 100.0), [Common, Animates, Effect],
            "Magnification about the centre";
    }
    Warp "Warps and formulas" {
        19 "warp" => warp: Warp = Warp::NONE, choice::<Warp>(), [Common, Effect],
            "A named distortion";
        20 "formula", Kind::Text(Syntax::Formula), [Effect],
            "Your own distortion: the point to read from, in WGSL, as in p + vec2f(0.02 * sin(40 * p.y), 0)";
        21 "formula-file", Kind::File(Syntax::Formula), [Effect],
            "Path of a file with a formula, which wins over the formula property";
        22 "amount" => amount: f64 = 1.0, number(-4.0, 4.0), [Common, Animates],
            "How strong the warp is; 0 is none, and a negative amount is the opposite where there is one";
        23 "frequency" => frequency: f64 = 6.0, number(0.0, 256.0), [Animates],
            "The warp's waves per frame size, its wedges, or the fineness of its cells";
        24 "phase" => phase: f64 = 0.0, number(-100.0, 100.0), [Animates],
            "The warp's phase, in cycles";
        25 "phase-speed" => phase_speed: f64 = 1.0, measure(-100.0, 100.0, Unit::Hertz), [],
            "Cycles added to the phase each second";
    }
    Noise "Noise and maps" {
        26 "noise" => noise: f64 = 0.0, number(0.0, 1.0), [Animates, Effect, EffectSinceFormat3],
            "Greatest offset of the animated noise, in frame sizes";
        27 "noise-scale" => noise_scale: f64 = 8.0, number(0.1, 256.0), [Animates],
            "Noise features per frame size";
        28 "noise-speed" => noise_speed: f64 = 1.0, measure(0.0, 100.0, Unit::Hertz), [],
            "Noise changes per second";
        29 "noise-seed" => noise_seed: u32 = 0, Kind::Integer { max: u32::MAX }, [],
            "A number that picks the noise's pattern";
        30 "displacement-map", Kind::File(Syntax::Picture), [Effect, EffectSinceFormat3],
            "Path of a picture whose red shifts where pixels are read from to the right, and whose green shifts it up";
        31 "map-type" => map_type: MapType = MapType::Displacement, choice::<MapType>(), [],
            "What the map's red and green mean";
        32 "displacement" => displacement: f64 = 0.1, number(-1.0, 1.0), [Animates],
            "Greatest offset of the displacement map, in frame sizes";
    }
    Blur "Blur and fade" {
        33 "shutter" => shutter: f64 = 0.0, number(0.0, 8.0), [Animates],
            "Motion blur, in frame periods; 0.5 is a film camera's";
        34 "streak" => streak: f64 = 0.0, number(0.0, 1.0), [Common, Animates],
            "Smears the picture along the effect, even a still one";
        35 "fade" => fade: f64 = 0.0, number(0.0, 1.0), [Common, Animates, Effect, EffectSinceFormat3],
            "Fraction of color mixed into the result";
        36 "fade-shape" => fade_shape: FadeShape = FadeShape::Flat, choice::<FadeShape>(), [],
            "Where the fade begins";
        37 "color" => color: u32 = 0xff00_0000, Kind::Color, [],
            "The sRGB colour for edge=color and fade, as 0xAARRGGBB";
    }
    Light "Light" {
        38 "glow" => glow: f64 = 0.0, number(0.0, 1.0), [Common, Animates, Effect],
            "How much highlights bleed into their surroundings, as through a diffusion filter";
        39 "glow-radius" => glow_radius: f64 = 0.03, number(0.005, 0.2), [Animates],
            "How far the glow spreads, as a fraction of the frame's shorter side";
        40 "fringe" => fringe: f64 = 0.0, number(0.0, 1.0), [Animates],
            "Splits the colours along a zoom, a swirl or a warp, as a prism does";
        41 "saturation" => saturation: f64 = 1.0, number(0.0, 4.0), [Common, Animates, Effect],
            "How strong the colours are; 0 is grey, and 1 leaves them as they are";
    }
    Mask "Masks" {
        42 "mask", Kind::File(Syntax::Picture), [],
            "Path of a picture that is stretched over the frame; white takes the effect, and black is left alone";
        43 "mask-channel" => mask_channel: MaskChannel = MaskChannel::Auto, choice::<MaskChannel>(), [],
            "What is read of the mask";
        44 "mask-invert" => mask_invert: bool = false, Kind::Switch, [],
            "Apply the effect outside the mask, or outside the disc of confine";
        45 "confine" => confine: bool = false, Kind::Switch, [],
            "Keep the whole effect within the radius, with a soft rim";
    }
    Follow "Following" {
        46 "follow", Kind::Text(Syntax::Plain), [NotInPresets, NeedsDetector],
            "Move the centre with the detected region that has this label, such as face; any matches every label";
        47 "follow-smoothing" => follow_smoothing: f64 = 0.15, measure(0.0, 5.0, Unit::Seconds), [NotInPresets, NeedsDetector],
            "Seconds in which the centre goes about two thirds of the way to the followed region";
        48 "follow-file", Kind::File(Syntax::Trajectory), [NotInPresets],
            "Path of a tracker's CSV table that moves the centre, with the columns frame or time, x, y, and optionally w and h";
    }
    Sampling "Sampling" {
        49 "interpolation" => interpolation: Interpolation = Interpolation::Bilinear, choice::<Interpolation>(), [],
            "How to read between pixels";
        50 "antialias" => antialias: bool = false, Kind::Switch, [],
            "Filter where the warp squeezes the picture";
        51 "edge" => edge: Edge = Edge::Clamp, choice::<Edge>(), [],
            "What lies outside the frame";
    }
    Transition "Transition" {
        52 "dissolve" => dissolve: f64 = 0.2, number(0.0, 1.0), [MixOnly],
            "The share of the transition in which the two pictures cross; 0 is a cut";
        53 "progress" => progress: f64 = 0.0, number(0.0, 1.0), [ForPrograms, MixOnly, NotInPresets],
            "How far the transition has come, from the first video at 0 to the second at 1; cues and triggers drive it";
    }
    Backend "Back end" {
        54 "backend" => backend: Backend = Backend::Auto, choice::<Backend>(), [NotInPresets],
            "What draws the frames";
        55 "adapter", Kind::Text(Syntax::Plain), [NotInPresets],
            "Part of the name of the GPU to use, in any letter case";
        56 "n-threads" => n_threads: u32 = 0, Kind::Integer { max: 256 }, [NotInPresets],
            "The most CPU threads to use; 0 is one per core";
        57 "instruction-set" => instruction_set: InstructionSet = InstructionSet::Auto, choice::<InstructionSet>(), [NotInPresets],
            "The CPU's vector instructions to use";
    }
}

impl Param {
    pub fn find(name: &str) -> Option<&'static Self> {
        PARAMS.iter().find(|param| param.name == name)
    }

    /// Those that take a keyframe track.
    pub fn animated() -> impl Iterator<Item = &'static Self> {
        PARAMS.iter().filter(|param| param.has(Flag::Animates))
    }

    /// For a constant, where a wrong name does not compile.
    pub const fn named(name: &str) -> &'static Self {
        let mut index = 0;
        while !PARAMS[index].name.eq_ignore_ascii_case(name) {
            index += 1;
        }
        &PARAMS[index]
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    /// The nearest number in the parameter's range.
    pub fn clamp(&self, number: f64) -> f64 {
        match self.kind {
            Kind::Number { min, max, .. } => number.clamp(min, max),
            _ => number,
        }
    }
}

impl PartialEq for Param {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Params {
    /// `None` for a text or a file.
    pub fn get(&self, param: &Param) -> Option<Value> {
        param.field.as_ref().map(|field| (field.read)(self))
    }

    pub fn set(&mut self, param: &Param, value: &Value) {
        if let Some(field) = &param.field {
            (field.write)(self, value);
        }
    }
}
