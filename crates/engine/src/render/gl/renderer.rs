//! The objects that one element has in a context, and the way of a frame through them.

use std::error::Error;
use std::sync::Arc;

use glow::HasContext;

use super::copy::{CopyProgram, TextureRect};
use super::program::{self, FLOATS_UNIT, MAP_UNIT, MASK_UNIT, SOURCE_UNIT, UNIFORMS_BINDING};
use super::state;
use super::textures::{self, CachedTexture};
use crate::picture::layout::Layout;
use crate::raster::Raster;
use crate::shader::key::ShaderKey;
use crate::shader::passes::{self, Atlas, GpuPass, Passes};
use crate::shader::pyramid;
use crate::shader::uniforms::Uniforms;
use crate::warp::plan::Plan;

/// Programs. Enough for all the tasks of every preset.
const CACHE_SIZE: usize = 48;

type Failure = Box<dyn Error>;

pub struct GlRenderer {
    gl: Arc<glow::Context>,
    vertices: glow::VertexArray,
    frame: glow::Framebuffer,
    uniforms: glow::Buffer,
    copy: CopyProgram,
    /// The one that was used last comes last.
    programs: Vec<(ShaderKey, glow::Program)>,
    /// A copy of the source with room for its pyramid, and a stand-in for the target. Their keys are their sizes.
    source_copy: CachedTexture<[usize; 2]>,
    target_copy: CachedTexture<[usize; 2]>,
    /// The floats that shaders read, and the texture in which they are drawn.
    floats: CachedTexture<[usize; 2]>,
    float_target: CachedTexture<[usize; 2]>,
    /// The map and the mask.
    rasters: [CachedTexture<Arc<Raster>>; 2],
}

impl GlRenderer {
    /// # Safety
    ///
    /// See the module.
    pub unsafe fn new(gl: glow::Context) -> Result<Self, String> {
        let version = gl.version();
        let (name, least) = match version.is_embedded {
            true => ("OpenGL ES", (3, 0)),
            false => ("OpenGL", (3, 1)),
        };
        if (version.major, version.minor) < least {
            return Err(format!(
                "it needs OpenGL 3.1 or OpenGL ES 3.0, and this is {name} {}.{}; screenwarp needs neither",
                version.major, version.minor
            ));
        }
        // SAFETY: by the contract.
        unsafe {
            Ok(Self {
                copy: CopyProgram::new(&gl)?,
                vertices: gl.create_vertex_array()?,
                frame: gl.create_framebuffer()?,
                uniforms: gl.create_buffer()?,
                programs: Vec::new(),
                source_copy: CachedTexture::default(),
                target_copy: CachedTexture::default(),
                floats: CachedTexture::default(),
                float_target: CachedTexture::default(),
                rasters: Default::default(),
                gl: gl.into(),
            })
        }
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
            gl.delete_program(self.copy.0);
            self.programs
                .iter()
                .for_each(|(_, program)| gl.delete_program(*program));
            self.source_copy.clear(gl);
            self.target_copy.clear(gl);
            self.floats.clear(gl);
            self.float_target.clear(gl);
            self.rasters.iter_mut().for_each(|raster| raster.clear(gl));
        }
    }

    /// Whether a texture of this size can exist.
    ///
    /// # Safety
    ///
    /// See the module.
    pub unsafe fn check_size(&self, size: [usize; 2]) -> Result<(), String> {
        // SAFETY: by the contract.
        unsafe { textures::check_size(&self.gl, size) }
    }

    /// # Safety
    ///
    /// See the module.
    pub unsafe fn copy(&mut self, source: TextureRect, target: TextureRect) -> Result<(), Failure> {
        // SAFETY: by the contract.
        unsafe {
            self.in_own_state(|renderer| {
                renderer.draw_copy(source, target);
                Ok(())
            })
        }
    }

    /// The textures and the layouts are the source's, and then the target's.
    ///
    /// # Safety
    ///
    /// See the module.
    pub unsafe fn draw(
        &mut self,
        plan: &Plan,
        textures: [glow::Texture; 2],
        layouts: [&Layout; 2],
    ) -> Result<(), Failure> {
        // SAFETY: by the contract.
        unsafe { self.in_own_state(|renderer| renderer.draw_plan(plan, textures, layouts)) }
    }

    /// Binds our objects for `work`, and reports any error that OpenGL noted meanwhile.
    unsafe fn in_own_state(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let gl = self.gl.clone();
        // SAFETY: by the contract.
        let (result, error) = unsafe {
            state::borrowed(&gl, || {
                // Earlier errors are not ours. A context that is lost never stops giving them.
                (0..8).find(|_| gl.get_error() == glow::NO_ERROR);
                gl.bind_vertex_array(Some(self.vertices));
                gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.frame));
                gl.bind_buffer_base(glow::UNIFORM_BUFFER, UNIFORMS_BINDING, Some(self.uniforms));
                gl.active_texture(glow::TEXTURE0 + SOURCE_UNIT);
                let result = work(self);
                // Or it would keep the texture alive.
                self.attach(None);
                (result, gl.get_error())
            })
        };
        result.and(match error {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => Err("the GPU has run out of memory".into()),
            code => Err(format!("the driver reports the error {code:#06x}").into()),
        })
    }

    unsafe fn attach(&self, texture: Option<glow::Texture>) {
        // SAFETY: by the contract.
        unsafe {
            (self.gl).framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                texture,
                0,
            )
        };
    }

    unsafe fn draw_copy(&self, source: TextureRect, target: TextureRect) {
        // SAFETY: by the contract.
        unsafe {
            self.attach(Some(target.texture));
            self.copy.draw(&self.gl, source, target);
        }
    }

    unsafe fn draw_plan(
        &mut self,
        plan: &Plan,
        textures: [glow::Texture; 2],
        layouts: [&Layout; 2],
    ) -> Result<(), Failure> {
        let [mut source, target] =
            [0, 1].map(|side| TextureRect::new(textures[side], layouts[side]));
        let key = ShaderKey::of(plan);
        // Both fields of a frame fit in this.
        let size = plan.picture.size;
        // SAFETY: by the contract.
        unsafe {
            let rasters = plan.rasters().into_iter().zip([MAP_UNIT, MASK_UNIT]);
            for ((raster, unit), texture) in rasters.zip(&mut self.rasters) {
                if let Some(raster) = raster {
                    let bytes = Some(bytemuck::cast_slice(&raster.words));
                    self.gl.active_texture(glow::TEXTURE0 + unit);
                    texture.bind(
                        &self.gl,
                        raster.clone(),
                        textures::WORDS,
                        raster.size(),
                        bytes,
                    )?;
                }
            }
            let mut float_target = None;
            if plan.filter.blurs || plan.light.glow {
                let size = passes::floats_size(plan);
                self.gl.active_texture(glow::TEXTURE0 + FLOATS_UNIT);
                float_target =
                    Some((self.float_target).bind(&self.gl, size, textures::FLOATS, size, None)?);
                (self.floats).bind(&self.gl, size, textures::FLOATS, size, None)?;
            }
            self.gl.active_texture(glow::TEXTURE0 + SOURCE_UNIT);
            let [width, height] = match plan.filter.has_pyramid() {
                true => pyramid::room_for(size),
                false => size,
            };
            if plan.filter.has_pyramid() || plan.light.glow || !source.is_in_corner() {
                let room = [width, height << u8::from(passes::needs_copies(plan))];
                let copy = (self.source_copy).bind(&self.gl, room, textures::RGBA, room, None)?;
                self.draw_copy(source, source.in_corner_of(copy));
                source = source.in_corner_of(copy);
            }
            let drawn = match target.is_in_corner() {
                true => target.texture,
                false => (self.target_copy).bind(&self.gl, size, textures::RGBA, size, None)?,
            };
            self.gl.bind_texture(glow::TEXTURE_2D, Some(source.texture));
            let run = |pass: GpuPass, uniforms: &mut Uniforms| -> Result<(), Failure> {
                let (target, unit) = match pass.task.draws_floats() {
                    true => (float_target, FLOATS_UNIT),
                    false => (Some(drawn), SOURCE_UNIT),
                };
                self.attach(target);
                self.run(&key.for_task(pass.task), uniforms, pass.size, pass.bands)?;
                if let Some(first) = pass.copy_to {
                    let [[x, y], [width, height]] =
                        [first, pass.size].map(|pair| pair.map(|side| side as i32));
                    self.gl.active_texture(glow::TEXTURE0 + unit);
                    (self.gl).copy_tex_sub_image_2d(glow::TEXTURE_2D, 0, x, y, 0, 0, width, height);
                    self.gl.active_texture(glow::TEXTURE0 + SOURCE_UNIT);
                }
                Ok(())
            };
            let passes = Passes {
                plan,
                sources: &layouts[..1],
                atlas: Atlas {
                    copies: [height, 0],
                    ..Atlas::default()
                },
                run,
            };
            passes.draw(layouts[1])?;
            if !target.is_in_corner() {
                self.draw_copy(target.in_corner_of(drawn), target);
            }
        }
        Ok(())
    }

    /// Draws with the shader for `key`, from the bound texture to the attached one.
    unsafe fn run(
        &mut self,
        key: &ShaderKey,
        uniforms: &Uniforms,
        [width, height]: [usize; 2],
        bands: usize,
    ) -> Result<(), Failure> {
        let gl = &self.gl;
        // SAFETY: by the contract.
        unsafe {
            let known = self
                .programs
                .iter()
                .rposition(|(cached, _)| cached.covers(key));
            let entry = match known {
                Some(index) => self.programs.remove(index),
                None => (key.clone(), program::compile(gl, key)?),
            };
            gl.use_program(Some(entry.1));
            self.programs.push(entry);
            if self.programs.len() > CACHE_SIZE {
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
