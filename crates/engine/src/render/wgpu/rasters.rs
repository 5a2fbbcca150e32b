//! The textures of the map and the mask.

use std::sync::Arc;

use super::device::Device;
use super::error::GpuError;
use super::resources::{bind, create_texture};
use crate::raster::Raster;
use crate::shader::texels::Packing;
use crate::warp::plan::Plan;

/// Its arrays are in the order of [`Plan::rasters`]. One texel stands in for a raster that is missing.
pub struct RasterTextures {
    textures: [wgpu::Texture; 2],
    held: [Option<Arc<Raster>>; 2],
    pub group: wgpu::BindGroup,
}

fn size_of(texture: &wgpu::Texture) -> [usize; 2] {
    [texture.width(), texture.height()].map(|side| side as usize)
}

impl RasterTextures {
    pub fn new(device: &Device, plan: &Plan) -> Result<Self, GpuError> {
        let [map, mask] = (plan.rasters()).map(|raster| {
            create_texture(
                device,
                raster.map_or([1, 1], |raster| raster.size()),
                Packing::WORDS,
            )
        });
        let textures = [map?, mask?];
        let views = (textures.each_ref()).map(|texture| texture.create_view(&Default::default()));
        let bindings = (0..).zip(views.iter().map(wgpu::BindingResource::TextureView));
        Ok(Self {
            group: bind(device, &device.pipelines.rasters_layout, bindings.collect()),
            textures,
            held: [None, None],
        })
    }

    /// Whether the plan's rasters fit. A frame that lacks one can do with any.
    pub fn suit(&self, plan: &Plan) -> bool {
        let mut pairs = plan.rasters().into_iter().zip(&self.textures);
        pairs.all(|(raster, texture)| raster.is_none_or(|raster| raster.size() == size_of(texture)))
    }

    /// Uploads those of the plan's rasters that it does not hold yet.
    pub fn fill(&mut self, device: &Device, plan: &Plan) {
        for ((raster, texture), held) in plan
            .rasters()
            .into_iter()
            .zip(&self.textures)
            .zip(&mut self.held)
        {
            if let Some(raster) = raster.filter(|&raster| held.as_ref() != Some(raster)) {
                let rows = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some((raster.width * Packing::WORDS.texel_bytes()) as u32),
                    ..Default::default()
                };
                let bytes = bytemuck::cast_slice(&raster.words);
                (device.queue).write_texture(texture.as_image_copy(), bytes, rows, texture.size());
                *held = Some(raster.clone());
            }
        }
    }
}
