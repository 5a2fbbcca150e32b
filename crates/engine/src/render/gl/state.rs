//! Puts a context into the state that drawing needs, and back as it was.

use glow::HasContext;

use super::program::{UNIFORMS_BINDING, UNITS};

const SWITCHES: [u32; 7] = [
    glow::BLEND,
    glow::CULL_FACE,
    glow::DEPTH_TEST,
    glow::DITHER,
    glow::RASTERIZER_DISCARD,
    glow::SCISSOR_TEST,
    glow::STENCIL_TEST,
];

/// The settings for uploads, with the values that suit rows without padding.
const UNPACKING: [(u32, i32); 4] = [
    (glow::UNPACK_ALIGNMENT, 4),
    (glow::UNPACK_ROW_LENGTH, 0),
    (glow::UNPACK_SKIP_PIXELS, 0),
    (glow::UNPACK_SKIP_ROWS, 0),
];

/// # Safety
///
/// See the module.
pub unsafe fn borrowed<T>(gl: &glow::Context, work: impl FnOnce() -> T) -> T {
    // SAFETY: by the contract.
    unsafe {
        let switches = SWITCHES.map(|switch| (switch, gl.is_enabled(switch)));
        let unpacking = UNPACKING.map(|(name, _)| (name, gl.get_parameter_i32(name)));
        let program = gl.get_parameter_program(glow::CURRENT_PROGRAM);
        let vertices = gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING);
        let frames = [
            (glow::DRAW_FRAMEBUFFER, glow::DRAW_FRAMEBUFFER_BINDING),
            (glow::READ_FRAMEBUFFER, glow::READ_FRAMEBUFFER_BINDING),
        ]
        .map(|(target, name)| (target, gl.get_parameter_framebuffer(name)));
        let buffers = [
            (glow::UNIFORM_BUFFER, glow::UNIFORM_BUFFER_BINDING),
            (glow::PIXEL_UNPACK_BUFFER, glow::PIXEL_UNPACK_BUFFER_BINDING),
        ]
        .map(|(target, name)| (target, gl.get_parameter_buffer(name)));
        let [uniforms, start, size] = [
            glow::UNIFORM_BUFFER_BINDING,
            glow::UNIFORM_BUFFER_START,
            glow::UNIFORM_BUFFER_SIZE,
        ]
        .map(|name| gl.get_parameter_indexed_i32(name, UNIFORMS_BINDING));
        let (mut viewport, colours) = ([0; 4], gl.get_parameter_bool_array(glow::COLOR_WRITEMASK));
        gl.get_parameter_i32_slice(glow::VIEWPORT, &mut viewport);
        let active = gl.get_parameter_i32(glow::ACTIVE_TEXTURE) as u32;
        let units = UNITS.map(|unit| {
            gl.active_texture(glow::TEXTURE0 + unit);
            (
                unit,
                gl.get_parameter_texture(glow::TEXTURE_BINDING_2D),
                gl.get_parameter_sampler(glow::SAMPLER_BINDING),
            )
        });

        SWITCHES.into_iter().for_each(|switch| gl.disable(switch));
        UNPACKING
            .into_iter()
            .for_each(|(name, value)| gl.pixel_store_i32(name, value));
        UNITS
            .into_iter()
            .for_each(|unit| gl.bind_sampler(unit, None));
        gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        gl.color_mask(true, true, true, true);
        let result = work();

        for (unit, texture, sampler) in units {
            gl.active_texture(glow::TEXTURE0 + unit);
            gl.bind_texture(glow::TEXTURE_2D, texture);
            gl.bind_sampler(unit, sampler);
        }
        gl.active_texture(active);
        let ([x, y, width, height], [red, green, blue, alpha]) = (viewport, colours);
        gl.viewport(x, y, width, height);
        gl.color_mask(red, green, blue, alpha);
        let uniforms = std::num::NonZeroU32::new(uniforms as u32).map(glow::NativeBuffer);
        match size {
            0 => gl.bind_buffer_base(glow::UNIFORM_BUFFER, UNIFORMS_BINDING, uniforms),
            _ => gl.bind_buffer_range(
                glow::UNIFORM_BUFFER,
                UNIFORMS_BINDING,
                uniforms,
                start,
                size,
            ),
        }
        buffers
            .into_iter()
            .for_each(|(target, buffer)| gl.bind_buffer(target, buffer));
        frames
            .into_iter()
            .for_each(|(target, frame)| gl.bind_framebuffer(target, frame));
        gl.bind_vertex_array(vertices);
        gl.use_program(program);
        unpacking
            .into_iter()
            .for_each(|(name, value)| gl.pixel_store_i32(name, value));
        switches
            .into_iter()
            .filter(|switch| switch.1)
            .for_each(|(switch, _)| gl.enable(switch));
        result
    }
}
