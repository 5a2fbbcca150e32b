//! Has naga write a key's shader as GLSL, and compiles that.

use std::error::Error;

use glow::HasContext;
use naga::back::glsl;

use crate::shader::key::ShaderKey;
use crate::shader::source;

pub const UNIFORMS_BINDING: u32 = 0;

pub const SOURCE_UNIT: u32 = 0;
pub const MAP_UNIT: u32 = 1;
pub const FLOATS_UNIT: u32 = 2;
pub const MASK_UNIT: u32 = 3;
pub const UNITS: [u32; 4] = [SOURCE_UNIT, MAP_UNIT, FLOATS_UNIT, MASK_UNIT];

/// One triangle that covers the viewport.
const VERTICES: &str = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";

/// # Safety
///
/// See the module. It leaves the program in use.
pub unsafe fn compile(
    gl: &glow::Context,
    key: &ShaderKey,
) -> Result<glow::Program, Box<dyn Error>> {
    key.check_compile_cost(1)?;
    let module = naga::front::wgsl::parse_str(&source::fragment(key))?;
    let info = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default())
        .validate(&module)?;
    let options = glsl::Options {
        version: version(gl),
        ..Default::default()
    };
    let entry = glsl::PipelineOptions {
        shader_stage: naga::ShaderStage::Fragment,
        entry_point: "main".into(),
        multiview: None,
    };
    let mut fragments = String::new();
    let names = glsl::Writer::new(
        &mut fragments,
        &module,
        &info,
        &options,
        &entry,
        Default::default(),
    )?
    .write()?;

    let (_version_line, fragments) = fragments.split_once('\n').unwrap_or_default();
    // SAFETY: by the contract.
    unsafe {
        let program = link(gl, fragments)?;
        // These versions cannot state bindings in the text.
        gl.use_program(Some(program));
        for block in names
            .uniforms
            .values()
            .filter_map(|name| gl.get_uniform_block_index(program, name))
        {
            gl.uniform_block_binding(program, block, UNIFORMS_BINDING);
        }
        for (name, mapping) in &names.texture_mapping {
            let unit = match module.global_variables[mapping.texture].name.as_deref() {
                Some("source") => SOURCE_UNIT,
                Some("floats") => FLOATS_UNIT,
                Some("mask_words") => MASK_UNIT,
                _ => MAP_UNIT,
            };
            gl.uniform_1_i32(gl.get_uniform_location(program, name).as_ref(), unit as i32);
        }
        Ok(program)
    }
}

fn version(gl: &glow::Context) -> glsl::Version {
    match gl.version() {
        own if own.is_embedded => glsl::Version::new_gles(300),
        own if (own.major, own.minor) < (3, 3) => glsl::Version::Desktop(140),
        _ => glsl::Version::Desktop(330),
    }
}

/// `fragments` has no `#version` line.
///
/// # Safety
///
/// See the module.
pub unsafe fn link(gl: &glow::Context, fragments: &str) -> Result<glow::Program, String> {
    let header = match version(gl) {
        // OpenGL 3.1 has no profiles, and reads the bits of a float only with this extension.
        glsl::Version::Desktop(140) => "140\n#extension GL_ARB_shader_bit_encoding : enable".into(),
        version => version.to_string(),
    };
    let stages = [
        (glow::VERTEX_SHADER, VERTICES),
        (glow::FRAGMENT_SHADER, fragments),
    ];
    // SAFETY: by the contract. A shader lives for as long as its program.
    unsafe {
        let (program, mut log) = (gl.create_program()?, String::new());
        for (stage, text) in stages {
            let shader = gl.create_shader(stage)?;
            gl.shader_source(shader, &format!("#version {header}\n{text}"));
            gl.compile_shader(shader);
            log += &gl.get_shader_info_log(shader);
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
        }
        gl.link_program(program);
        if gl.get_program_link_status(program) {
            return Ok(program);
        }
        log += &gl.get_program_info_log(program);
        gl.delete_program(program);
        Err(log)
    }
}
