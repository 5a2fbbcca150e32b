//! Copies between textures with a shader, since a texture that was imported may be one that can only be read.

use glow::HasContext;

use super::program;
use crate::picture::layout::Layout;

const FRAGMENTS: &str = "
    uniform highp sampler2D source;
    // The first texel of each region, and the rows from one of its rows to the next.
    uniform highp ivec3 from, to;
    out highp vec4 color;
    void main() {
        highp ivec2 at = ivec2(gl_FragCoord.xy) - to.xy;
        if (at.y % to.z != 0) discard;
        color = texelFetch(source, from.xy + ivec2(at.x, at.y / to.z * from.z), 0);
    }";

/// A crop or a field of a 2D, 8-bit RGBA texture.
#[derive(Clone, Copy)]
pub struct TextureRect {
    pub texture: glow::Texture,
    pub(super) first: [usize; 2],
    pub(super) row_step: usize,
    pub(super) size: [usize; 2],
}

impl TextureRect {
    pub fn new(texture: glow::Texture, layout: &Layout) -> Self {
        let plane = layout.planes[0];
        Self {
            texture,
            first: [plane.first_byte / plane.run_bytes, plane.first_row],
            row_step: plane.row_step,
            size: layout.grids[0].size,
        }
    }

    /// The same number of texels, in the corner of another texture.
    pub(super) fn in_corner_of(self, texture: glow::Texture) -> Self {
        Self {
            texture,
            first: [0, 0],
            row_step: 1,
            ..self
        }
    }

    /// The warp's shader reads and writes only such regions.
    pub(super) fn is_in_corner(self) -> bool {
        (self.first, self.row_step) == ([0, 0], 1)
    }
}

pub struct CopyProgram(pub glow::Program);

impl CopyProgram {
    /// # Safety
    ///
    /// See the module.
    pub unsafe fn new(gl: &glow::Context) -> Result<Self, String> {
        // SAFETY: by the contract.
        unsafe { program::link(gl, FRAGMENTS) }.map(Self)
    }

    /// # Safety
    ///
    /// See the module. The target's texture is attached, and the first texture unit is active.
    pub unsafe fn draw(&self, gl: &glow::Context, source: TextureRect, target: TextureRect) {
        // SAFETY: by the contract.
        unsafe {
            gl.use_program(Some(self.0));
            gl.bind_texture(glow::TEXTURE_2D, Some(source.texture));
            for (
                name,
                TextureRect {
                    first: [x, y],
                    row_step,
                    ..
                },
            ) in [("from", source), ("to", target)]
            {
                let place = gl.get_uniform_location(self.0, name);
                gl.uniform_3_i32(place.as_ref(), x as i32, y as i32, row_step as i32);
            }
            let rows = (target.size[1].min(source.size[1]) - 1) * target.row_step + 1;
            let ([x, y], width) = (target.first, target.size[0]);
            gl.viewport(x as i32, y as i32, width as i32, rows as i32);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }
}
