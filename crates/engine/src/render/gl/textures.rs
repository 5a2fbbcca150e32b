//! A texture of our own, which is made again only when what it holds has changed.

use glow::HasContext;

pub struct CachedTexture<Key>(Option<(Key, glow::Texture)>);

/// The internal format, the format and the type, as `glTexImage2D` takes them.
pub type TextureFormat = [u32; 3];

pub const RGBA: TextureFormat = [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE];
pub const FLOATS: TextureFormat = [glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT];
pub const WORDS: TextureFormat = [glow::R32UI, glow::RED_INTEGER, glow::UNSIGNED_INT];

/// # Safety
///
/// See the module.
pub unsafe fn check_size(gl: &glow::Context, [width, height]: [usize; 2]) -> Result<(), String> {
    // SAFETY: by the contract.
    match unsafe { gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) } {
        limit if width.max(height) > limit as usize => Err(format!(
            "it needs a texture of {width}x{height}, and the limit is {limit} a side"
        )),
        _ => Ok(()),
    }
}

impl<Key> Default for CachedTexture<Key> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Key: PartialEq> CachedTexture<Key> {
    /// Binds it to the active unit. `texels` are tight rows.
    ///
    /// # Safety
    ///
    /// See the module.
    pub unsafe fn bind(
        &mut self,
        gl: &glow::Context,
        key: Key,
        texture_format: TextureFormat,
        size: [usize; 2],
        texels: Option<&[u8]>,
    ) -> Result<glow::Texture, String> {
        // SAFETY: by the contract.
        unsafe {
            if let Some((_, texture)) = self.0.as_ref().filter(|(cached, _)| *cached == key) {
                gl.bind_texture(glow::TEXTURE_2D, Some(*texture));
                return Ok(*texture);
            }
            self.clear(gl);
            check_size(gl, size)?;
            let [width, height] = size.map(|side| side as i32);
            let (texture, [internal, format, kind]) = (gl.create_texture()?, texture_format);
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            // Or it would not count as complete.
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.tex_parameter_i32(glow::TEXTURE_2D, filter, glow::NEAREST as i32);
            }
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                internal as i32,
                width,
                height,
                0,
                format,
                kind,
                glow::PixelUnpackData::Slice(texels),
            );
            Ok(self.0.insert((key, texture)).1)
        }
    }

    /// # Safety
    ///
    /// See the module.
    pub unsafe fn clear(&mut self, gl: &glow::Context) {
        if let Some((_, texture)) = self.0.take() {
            // SAFETY: by the contract.
            unsafe { gl.delete_texture(texture) };
        }
    }
}
