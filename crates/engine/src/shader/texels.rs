//! The part of a compute shader that knows the format: how a grid's texels are loaded and packed.

use std::fmt::{Result, Write};

use super::key::ShaderKey;
use crate::picture::format::{COMPONENTS, Format, MAX_PLANES};
use crate::picture::layout::{Grid, PlaneView};
use crate::warp::filter::Filter;

/// Invocations of a workgroup, across and down.
const WORKGROUP: [usize; 2] = [32, 4];

/// Samples that one invocation writes, which share the cost of its start.
const SAMPLES: usize = 8;

/// The bindings of group 0. Group 1 has the map and the mask.
pub const UNIFORMS_BINDING: u32 = 0;
pub const FLOATS_BINDING: u32 = 1;

/// The most views that all the grids of a format have together.
pub const MAX_VIEWS: usize = MAX_PLANES;

/// Every shader can read all of a format's views. They are numbered through its grids.
pub fn input_binding(view: usize) -> u32 {
    (2 + view) as u32
}

/// For a view of the grid that is drawn. Floats go to the first.
pub fn output_binding(view: usize) -> u32 {
    (2 + MAX_VIEWS + view) as u32
}

/// Samples that one workgroup of `key`'s shader for `grid` writes, across and down.
pub fn workgroup_samples(key: &ShaderKey, grid: &Grid) -> [usize; 2] {
    let packing = Packing::new(key.format, grid);
    match key.task.draws_floats() {
        true => WORKGROUP,
        false => [
            WORKGROUP[0] * packing.texels(),
            WORKGROUP[1] * packing.rows(key.filter),
        ],
    }
}

/// How a grid's views lie in textures and in words.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub sample_bytes: usize,
    pub channels: usize,
}

impl Packing {
    /// Four floats, as their bits.
    pub const FLOATS: Self = Self {
        sample_bytes: 4,
        channels: 4,
    };

    pub const WORDS: Self = Self {
        sample_bytes: 4,
        channels: 1,
    };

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

    pub fn texel_bytes(self) -> usize {
        self.channels * self.sample_bytes
    }

    fn words(self) -> usize {
        self.texels() * self.texel_bytes() / 4
    }
}

/// Writes what the entry point and the functions that load texels need to know of the format.
pub fn write(text: &mut String, key: &ShaderKey, grids: &[Grid], index: usize) -> Result {
    let [across, down] = WORKGROUP;
    let in_stored_order = match key.format.sample.big_endian {
        true => "(codes >> vec4u(8u)) | ((codes & vec4u(0xffu)) << vec4u(8u))",
        false => "codes",
    };
    writeln!(
        text,
        "const WORKGROUP = vec2u({across}, {down});
        @group(0) @binding({UNIFORMS_BINDING}) var<uniform> uniforms: Uniforms;
        @group(0) @binding({FLOATS_BINDING}) var floats: texture_2d<u32>;
        @group(1) @binding(0) var map_words: texture_2d<u32>;
        @group(1) @binding(1) var mask_words: texture_2d<u32>;
        fn in_stored_order(codes: vec4u) -> vec4u {{ return {in_stored_order}; }}"
    )?;
    let mut first_view = 0;
    for (number, name) in ["luma", "chroma"].into_iter().enumerate() {
        let views = grids.get(number).map_or(&[][..], |grid| &grid.views);
        let packing = Packing::new(key.format, grids.get(number).unwrap_or(&grids[0]));
        write_load(text, name, (first_view, views), packing)?;
        first_view += views.len();
    }
    let load = match index {
        0 => "load_luma_grid(texel)",
        _ if !key.light.fringe => "load_chroma_grid(texel)",
        _ => {
            "vec4f(load_luma_grid(texel + vec2i(0, uniforms.guide_row)).x, load_chroma_grid(texel).yzw)"
        }
    };
    writeln!(text, "fn load(texel: vec2i) -> vec4f {{ return {load}; }}")?;
    match key.task.draws_floats() {
        true => writeln!(
            text,
            "@group(0) @binding({}) var<storage, read_write> output_floats: array<vec4f>;",
            output_binding(0)
        ),
        false => write_store(text, key, &grids[index]),
    }
}

fn write_store(text: &mut String, key: &ShaderKey, grid: &Grid) -> Result {
    let (sample, packing) = (key.format.sample, Packing::new(key.format, grid));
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
    writeln!(text, "const MAX_CODE = {}i;", sample.max_code())?;
    for view in 0..grid.views.len() {
        let binding = output_binding(view);
        writeln!(
            text,
            "@group(0) @binding({binding}) var<storage, read_write> output_{view}: array<u32>;"
        )?;
    }
    write_collect(text, &grid.views)?;
    write_output(text, &grid.views, packing)
}

/// For the `views` that are numbered from `first` on. Components that they lack are 0.
fn write_load(
    text: &mut String,
    name: &str,
    (first, views): (usize, &[PlaneView]),
    packing: Packing,
) -> Result {
    for view in first..first + views.len() {
        let binding = input_binding(view);
        writeln!(
            text,
            "@group(0) @binding({binding}) var input_{view}: texture_2d<u32>;"
        )?;
    }
    writeln!(text, "fn load_{name}_grid(texel: vec2i) -> vec4f {{")?;
    let mut components = [const { String::new() }; COMPONENTS];
    for (index, view) in (first..).zip(views) {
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
