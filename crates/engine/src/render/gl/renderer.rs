//! The objects that one element has in a context, and the way of a frame through them.

use std::error::Error;
use std::sync::Arc;

use glow::HasContext;

use super::program::{self, UNIFORMS_BINDING, UNITS};
use super::state;
use super::textures::{self, CachedTexture};
use crate::picture::layout::Layout;
use crate::shader::key::ShaderKey;
use crate::shader::pyramid::{self, LevelRect};
use crate::shader::uniforms::Uniforms;
use crate::warp::map::DisplacementMap;
use crate::warp::plan::Plan;

/// Programs. Enough for every preset, and their pyramids.
const REMEMBERED: usize = 24;

pub struct GlRenderer {
    gl: glow::Context,
    vertices: glow::VertexArray,
    frame: glow::Framebuffer,
    uniforms: glow::Buffer,
    /// Last used last.
    programs: Vec<(ShaderKey, glow::Program)>,
    /// A copy of the source with its levels below it, by the source's size.
    pyramid: CachedTexture<[usize; 2]>,
    map: CachedTexture<Arc<DisplacementMap>>,
}

impl GlRenderer {
    /// # Safety
    ///
    /// See the module. It is OpenGL 3.3 or OpenGL ES 3.0 at least.
    pub unsafe fn new(gl: glow::Context) -> Result<Self, String> {
        // SAFETY: by the contract.
        let (vertices, frame, uniforms) = unsafe {
            (
                gl.create_vertex_array()?,
                gl.create_framebuffer()?,
                gl.create_buffer()?,
            )
        };
        Ok(Self {
            gl,
            vertices,
            frame,
            uniforms,
            programs: Vec::new(),
            pyramid: CachedTexture::default(),
            map: CachedTexture::default(),
        })
    }

    /// # Safety
    ///
    /// See the module.
    pub unsafe fn destroy(mut self) {
        let gl = &self.gl;
        // SAFETY: by the contract.
        unsafe {
            gl.delete_vertex_array(self.vertices);
            gl.delete_framebuffer(self.frame);
            gl.delete_buffer(self.uniforms);
            self.programs
                .iter()
                .for_each(|(_, program)| gl.delete_program(*program));
            self.pyramid.clear(gl);
            self.map.clear(gl);
        }
    }

    /// # Safety
    ///
    /// See the module. Both textures are 2D and 8-bit RGBA, of the size of the plan's picture.
    pub unsafe fn draw(
        &mut self,
        plan: &Plan,
        [source, target]: [glow::Texture; 2],
    ) -> Result<(), Box<dyn Error>> {
        let Self {
            gl,
            vertices,
            frame,
            uniforms,
            programs,
            pyramid,
            map,
        } = self;
        let (layout, key) = (Layout::whole(plan.picture), ShaderKey::of(plan));
        let (grid, mut calls) = (&layout.grids[0], DrawCalls { gl, programs });
        // SAFETY: by the contract.
        unsafe {
            state::borrowed(gl, || {
                gl.bind_vertex_array(Some(*vertices));
                gl.bind_framebuffer(glow::FRAMEBUFFER, Some(*frame));
                gl.bind_buffer_base(glow::UNIFORM_BUFFER, UNIFORMS_BINDING, Some(*uniforms));
                if let Some(own) = plan.map() {
                    gl.active_texture(glow::TEXTURE0 + UNITS[1]);
                    map.bind(gl, own.clone(), textures::MAP, own.size, Some(&own.texels))?;
                }
                gl.active_texture(glow::TEXTURE0 + UNITS[0]);
                let halving = key.halving();
                match halving {
                    Some(_) => drop(pyramid.bind(
                        gl,
                        grid.size,
                        textures::RGBA,
                        pyramid::room_for(grid.size),
                        None,
                    )?),
                    None => gl.bind_texture(glow::TEXTURE_2D, Some(source)),
                }
                let result = (|| {
                    if let Some(halving) = halving {
                        calls.draw_pyramid(
                            plan,
                            &halving,
                            LevelRect::of(grid, 0),
                            [source, target],
                        )?;
                    }
                    calls.attach(Some(target));
                    let uniforms = Uniforms::new(plan, |_| (grid, 0), grid, 0);
                    calls.draw(&key, &uniforms, grid.size, key.bands(plan, &layout))
                })();
                // Or it would keep the texture alive.
                calls.attach(None);
                result
            })
        }
    }
}

/// It works on what [`GlRenderer::draw`] has bound.
struct DrawCalls<'a> {
    gl: &'a glow::Context,
    programs: &'a mut Vec<(ShaderKey, glow::Program)>,
}

impl DrawCalls<'_> {
    unsafe fn attach(&self, texture: Option<glow::Texture>) {
        // SAFETY: by the contract.
        unsafe {
            self.gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                texture,
                0,
            )
        };
    }

    /// Each level goes by way of the target, as a shader cannot write the texture that it reads.
    unsafe fn draw_pyramid(
        &mut self,
        plan: &Plan,
        halving: &ShaderKey,
        finest: LevelRect,
        [source, target]: [glow::Texture; 2],
    ) -> Result<(), Box<dyn Error>> {
        for level in 0..plan.filter.levels() {
            let place = finest.level(level);
            let [[x, y], [width, height]] =
                [place.first, place.size].map(|pair| pair.map(|side| side as i32));
            // SAFETY: by the contract.
            unsafe {
                self.attach(Some(if level == 0 { source } else { target }));
                if level > 0 {
                    self.draw(
                        halving,
                        &Uniforms::halving(plan, finest, level, 0),
                        place.size,
                        1,
                    )?;
                }
                self.gl
                    .copy_tex_sub_image_2d(glow::TEXTURE_2D, 0, x, y, 0, 0, width, height);
            }
        }
        Ok(())
    }

    unsafe fn draw(
        &mut self,
        key: &ShaderKey,
        uniforms: &Uniforms,
        [width, height]: [usize; 2],
        bands: usize,
    ) -> Result<(), Box<dyn Error>> {
        let gl = self.gl;
        // SAFETY: by the contract.
        unsafe {
            let known = self.programs.iter().rposition(|(own, _)| own.covers(key));
            let entry = match known {
                Some(index) => self.programs.remove(index),
                None => (key.clone(), program::compile(gl, key)?),
            };
            gl.use_program(Some(entry.1));
            self.programs.push(entry);
            if self.programs.len() > REMEMBERED {
                gl.delete_program(self.programs.remove(0).1);
            }
            gl.buffer_data_u8_slice(
                glow::UNIFORM_BUFFER,
                bytemuck::bytes_of(uniforms),
                glow::STREAM_DRAW,
            );
            for band in 0..bands {
                if band > 0 {
                    gl.flush();
                }
                let [top, end] = [band, band + 1].map(|band| (height * band / bands) as i32);
                gl.viewport(0, top, width as i32, end - top);
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            }
        }
        Ok(())
    }
}
