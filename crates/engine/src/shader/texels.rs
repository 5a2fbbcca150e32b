//! The part of a compute shader that knows the format: how a grid's texels are loaded and packed.

use std::fmt::{Result, Write};

use super::key::ShaderKey;
use crate::picture::format::{COMPONENTS, Format};
use crate::picture::layout::{Grid, PlaneView};
use crate::warp::filter::Filter;

/// Invocations of a workgroup, across and down.
const WORKGROUP: [usize; 2] = [32, 4];

/// Samples that one invocation writes, which share the cost of its start.
const SAMPLES: usize = 8;

/// The bindings of group 0. Group 1 has only the displacement map.
pub const UNIFORMS_BINDING: u32 = 0;

pub fn input_binding(view: usize) -> u32 {
    1 + 2 * view as u32
}

pub fn output_binding(view: usize) -> u32 {
    2 + 2 * view as u32
}

/// How a grid's views lie in textures and in words.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub sample_bytes: usize,
    pub channels: usize,
}

impl Packing {
    pub fn new(format: &Format, grid: &Grid) -> Self {
        Self {
            sample_bytes: format.sample.bytes,
            channels: grid.views[0].channels,
        }
    }

    /// No texture format has three channels, so such a plane has one and is three times as wide.
    pub fn texture_channels(self) -> usize {
        if self.channels == 3 { 1 } else { self.channels }
    }

    pub fn texture_width(self, samples: usize) -> usize {
        samples * self.channels / self.texture_channels()
    }

    /// What the shader writes of a row of this many samples. It may run past the last one.
    pub fn row_bytes(self, samples: usize) -> usize {
        samples.next_multiple_of(self.texels()) * self.texel_bytes()
    }

    /// Samples that one workgroup writes, across and down.
    pub fn workgroup_samples(self, filter: Filter) -> [usize; 2] {
        [
            WORKGROUP[0] * self.texels(),
            WORKGROUP[1] * self.rows(filter),
        ]
    }

    /// Rows that one invocation writes. With anti-aliasing or blur it has enough to do in one.
    fn rows(self, filter: Filter) -> usize {
        if filter.has_pyramid() {
            1
        } else {
            SAMPLES / self.texels()
        }
    }

    /// Texels that it writes in each.
    fn texels(self) -> usize {
        4 >> self.texel_bytes().trailing_zeros().min(2)
    }

    fn texel_bytes(self) -> usize {
        self.channels * self.sample_bytes
    }

    fn words(self) -> usize {
        self.texels() * self.texel_bytes() / 4
    }
}

/// Writes what `shaders/store.wgsl` and `load` need to know of the format.
pub fn write(text: &mut String, key: &ShaderKey, grid: &Grid) -> Result {
    let format = key.format;
    let (sample, packing) = (format.sample, Packing::new(format, grid));
    for (name, value) in [
        ("VIEWS", grid.views.len()),
        ("TEXELS", packing.texels()),
        ("ROWS", packing.rows(key.filter)),
        ("WORDS", packing.words()),
        ("TEXEL_BITS", 8 * packing.texel_bytes()),
        ("SAMPLE_BITS", 8 * sample.bytes),
        ("SHIFT", sample.shift as usize),
    ] {
        writeln!(text, "const {name} = {value}u;")?;
    }
    let [across, down] = WORKGROUP;
    writeln!(
        text,
        "const WORKGROUP = vec2u({across}, {down});
        const MAX_CODE = {}i;
        const IS_BIG_ENDIAN = {};
        @group(0) @binding({UNIFORMS_BINDING}) var<uniform> uniforms: Uniforms;
        @group(1) @binding(0) var displacement_map: texture_2d<u32>;",
        sample.max_code(),
        sample.big_endian,
    )?;
    for view in 0..grid.views.len() {
        let (input, output) = (input_binding(view), output_binding(view));
        writeln!(
            text,
            "@group(0) @binding({input}) var input_{view}: texture_2d<u32>;
            @group(0) @binding({output}) var<storage, read_write> output_{view}: array<u32>;"
        )?;
    }
    write_load(text, &grid.views, packing)?;
    write_collect(text, &grid.views)?;
    write_output(text, &grid.views, packing)
}

fn write_load(text: &mut String, views: &[PlaneView], packing: Packing) -> Result {
    writeln!(text, "fn load(texel: vec2i) -> vec4f {{")?;
    let mut components = [const { String::new() }; COMPONENTS];
    for (index, view) in views.iter().enumerate() {
        let load = |at: &str| format!("textureLoad(input_{index}, {at}, 0)");
        let texel = match packing.texture_channels() == view.channels {
            true => load("texel"),
            false => {
                let loads = [0, 1, 2].map(|x| load(&format!("vec2i(3 * texel.x + {x}, texel.y)")));
                format!("vec3u({}.x)", loads.join(".x, "))
            }
        };
        writeln!(text, "let view_{index} = {texel};")?;
        for (channel, component) in view.components.iter().enumerate() {
            if let Some(component) = *component {
                components[component] = format!("view_{index}[{channel}]");
            }
        }
    }
    let codes = components.map(|code| if code.is_empty() { "0u".into() } else { code });
    let codes = format!("in_stored_order(vec4u({}))", codes.join(", "));
    // By way of signed numbers, which some processors convert faster.
    writeln!(text, "return vec4f(vec4i({codes}));\n}}")
}

fn write_collect(text: &mut String, views: &[PlaneView]) -> Result {
    writeln!(
        text,
        "fn collect(words: ptr<function, Words>, codes: vec4u) {{"
    )?;
    for (index, view) in views.iter().enumerate() {
        let code = |component| format!("codes[{component}]");
        let channels = view.components.map(|c| c.map_or("0u".into(), code));
        let channels = channels.join(", ");
        writeln!(
            text,
            "words[{index}] = append(words[{index}], vec4u({channels}));"
        )?;
    }
    writeln!(text, "}}")
}

fn write_output(text: &mut String, views: &[PlaneView], packing: Packing) -> Result {
    writeln!(text, "fn write(words: Words, at: u32) {{")?;
    for (index, view) in views.iter().enumerate() {
        // In YUY2, the other bytes belong to the other grid's dispatch.
        let theirs = u32::from_le_bytes(std::array::from_fn(|byte| {
            let channel = byte / packing.sample_bytes % view.channels;
            view.components[channel].map_or(0xff, |_| 0)
        }));
        for word in 0..packing.words() {
            let place = format!("output_{index}[at + {word}u]");
            write!(text, "{place} = words[{index}][{word}]")?;
            if theirs != 0 {
                write!(text, " | ({place} & {theirs:#x}u)")?;
            }
            writeln!(text, ";")?;
        }
    }
    writeln!(text, "}}")
}
