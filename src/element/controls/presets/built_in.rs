//! The presets that need no file.

use std::ffi::CStr;

pub struct BuiltIn {
    pub name: &'static str,
    pub comment: &'static str,
    /// Only what the look needs, since a preset overrides the rest of a launch line.
    pub values: &'static [(&'static str, &'static str)],
}

pub const BUILT_INS: &[BuiltIn] = &[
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

pub fn built_in(name: &CStr) -> Option<&'static BuiltIn> {
    let mut presets = BUILT_INS.iter();
    presets.find(|preset| preset.name.as_bytes() == name.to_bytes())
}
