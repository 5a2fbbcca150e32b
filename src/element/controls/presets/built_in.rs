//! The presets that need no file.

/// The look that a mix starts with.
pub const MIX_LOOK: &str = "teleport";

pub struct BuiltIn {
    pub name: &'static str,
    pub comment: &'static str,
    /// Only what the look needs, since a preset overrides the rest of a launch line.
    pub values: &'static [(&'static str, &'static str)],
}

pub const BUILT_INS: &[BuiltIn] = &[
    BuiltIn {
        name: "daydream",
        comment: "A sharp middle, edges streaked into warm white, and a drift that repeats every 4 seconds",
        values: &[
            ("zoom", "1.06"),
            ("streak", "1"),
            ("warp", "wave"),
            ("amount", "0.16"),
            ("frequency", "1.3"),
            ("phase-speed", "0.25"),
            ("fade", "0.38"),
            ("fade-shape", "edges"),
            ("color", "0xfffff2e0"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "memory",
        comment: "The wavy lines of a television flashback, in and out in 3 seconds",
        values: &[
            ("keyframes", "strength:0=0,1.3=1,1.7=1,3=0"),
            ("warp", "wave"),
            ("amount", "2"),
            ("frequency", "5"),
            ("phase-speed", "1.4"),
            ("zoom", "1.08"),
            ("streak", "0.5"),
            ("fade", "0.45"),
            ("fade-shape", "edges"),
            ("color", "0xfffff0d8"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "teleport",
        comment: "Sucked into a blurred vortex with light at its heart, and back out, in 1.5 seconds",
        values: &[
            ("keyframes", "strength:0=0,0.75=1,1.5=0"),
            ("mode", "swirl"),
            ("shape", "circle"),
            ("radius", "1.3"),
            ("rotation", "10"),
            ("zoom", "1.4"),
            ("streak", "0.08"),
            ("fade", "0.47"),
            ("fade-shape", "center"),
            ("color", "0xfffffaf0"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "shockwave",
        comment: "A ring of force that crosses the frame in 1.5 seconds",
        values: &[
            ("keyframes", "strength:0=0,0.1=1,1.2=1,1.5=0"),
            ("warp", "shockwave"),
            ("radius", "1.35"),
            ("amount", "0.7"),
            ("phase-speed", "0.6666"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "heat-haze",
        comment: "Rising air that shimmers, repeating every 2 seconds",
        values: &[
            ("shape", "circle"),
            (
                "formula",
                "let a = TAU * phase; \
                 let low = smoothstep(-0.8, 0.4, p.y / frame.y); \
                 let x = sin(110 * p.y + 5 * a + 2.5 * sin(37 * p.x + a) + 2 * sin(13 * p.x - a)); \
                 let y = sin(71 * p.y + 3 * a + 3 * sin(53 * p.x - 2 * a)); \
                 p + 0.0024 * amount * low * vec2f(x, y)",
            ),
            ("phase-speed", "0.5"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "dizzy",
        comment: "The room sways and trails, repeating every 4 seconds",
        values: &[
            ("mode", "rotate"),
            ("shape", "circle"),
            (
                "keyframes",
                "0=-0.12,2=0.12,4=-0.12;zoom:0=1.18,1=1.27,2=1.18,3=1.27,4=1.18;\
                 x-center:0=0.5,0.9=0.64,2.9=0.36,4=0.5",
            ),
            ("repeat", "true"),
            ("shutter", "6"),
            ("fade", "0.3"),
            ("fade-shape", "edges"),
            ("color", "0xff000000"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "dream",
        comment: "A slow sway with a soft ripple and a pale haze, repeating every 8 seconds",
        values: &[
            ("mode", "smooth"),
            ("radius", "0.75"),
            (
                "keyframes",
                "0=0.45,4=-0.45,8=0.45;fade:0=0.06,4=0.16,8=0.06",
            ),
            ("repeat", "true"),
            ("noise", "0.012"),
            ("noise-scale", "5"),
            ("noise-speed", "0.6"),
            ("color", "0xfffff4ec"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "flashback",
        comment: "Ripples, winds into a warm white flash and settles, in the first 3 seconds",
        values: &[
            ("mode", "swirl"),
            ("shape", "circle"),
            ("radius", "1.2"),
            (
                "keyframes",
                "0=0,1.5=3.5,3=0;noise:0=0,0.9=0.05,2.1=0.05,3=0;fade:0.7=0,1.5=0.9,2.4=0",
            ),
            ("noise-speed", "3"),
            ("color", "0xfffff0d8"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "teleport-in",
        comment: "Unwinds out of a blue-white flash in the first 1.5 seconds",
        values: &[
            ("mode", "twist"),
            ("shape", "circle"),
            ("keyframes", "0=-18,1.5=0;fade:0=1,0.7=0"),
            ("color", "0xffe4f2ff"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "teleport-out",
        comment: "Winds into a blue-white flash in the last 1.5 seconds; needs a known duration",
        values: &[
            ("mode", "twist"),
            ("shape", "circle"),
            ("keyframes", "end-1.5=0,end=18;fade:end-0.7=0,end-0.05=1"),
            ("color", "0xffe4f2ff"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "underwater",
        comment: "A steady watery wobble with a blue-green tint",
        values: &[
            ("rotation", "0"),
            ("shape", "circle"),
            ("noise", "0.03"),
            ("noise-scale", "7"),
            ("noise-speed", "1.1"),
            ("fade", "0.22"),
            ("color", "0xff0a6e8c"),
            ("edge", "mirror"),
        ],
    },
];

pub fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|preset| preset.name == name)
}
