//! The textures, buffers and bind groups that last from frame to frame.

use std::ops::Range;
use std::sync::Arc;

use wgpu::{BindingResource, BufferUsages, TextureFormat};

use super::GpuError;
use super::device::Device;
use super::job::Job;
use crate::warp::format::ALPHA;
use crate::warp::layout::{Grid, Layer, Layout};
use crate::warp::map::DisplacementMap;

/// What copies to textures ask of rows, and the most that any adapter asks of bindings.
const ALIGNMENT: usize = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize;
const JOB_STRIDE: usize = size_of::<Job>().next_multiple_of(ALIGNMENT);
const MAX_FIELDS: usize = 2;

pub struct Resources {
    layout: Layout,
    /// The same in `upload`, `output` and `download`.
    pub planes: Vec<PlaneSpan>,
    /// For each layer of each grid, in order.
    pub layers: Vec<LayerBinding>,
    /// The planes, then a copy of `jobs`. Mapped between frames.
    pub upload: wgpu::Buffer,
    pub jobs: wgpu::Buffer,
    pub output: wgpu::Buffer,
    pub download: wgpu::Buffer,
}

pub struct PlaneSpan {
    pub bytes: Range<usize>,
    pub stride: usize,
}

pub struct LayerBinding {
    pub grid: usize,
    pub layer: Layer,
    pub texture: wgpu::Texture,
    /// For each field: where its job lies in `jobs`, and the group that binds it.
    pub fields: [(usize, wgpu::BindGroup); MAX_FIELDS],
}

impl Resources {
    pub fn new(device: &Device, layout: &Layout) -> Result<Self, GpuError> {
        let limits = device.wgpu.limits();
        let mut planes = Vec::new();
        let mut frame_bytes = 0;
        for shape in &layout.planes {
            // The shader writes four texels at a time, and may run past the end of a row.
            let runs = (shape.row_bytes / shape.run_bytes).next_multiple_of(4);
            let stride = (runs * shape.run_bytes).next_multiple_of(ALIGNMENT);
            let bytes = frame_bytes..frame_bytes + stride * shape.rows;
            let limit = limits.max_storage_buffer_binding_size;
            within(limit, bytes.len(), "a plane's size in bytes")?;
            frame_bytes = bytes.end;
            planes.push(PlaneSpan { bytes, stride });
        }
        let layer_count: usize = layout.grids.iter().map(|grid| grid.layers.len()).sum();
        let job_bytes = layer_count * MAX_FIELDS * JOB_STRIDE;
        let upload_bytes = frame_bytes + job_bytes;
        within(
            limits.max_buffer_size,
            upload_bytes,
            "the frame's size in bytes",
        )?;

        let sample_bytes = layout.picture.format.sample.bytes;
        let textures = layout.grids.iter().map(|grid| {
            let layers = grid.layers.iter();
            layers
                .map(|layer| create_texture(device, grid.size, sample_bytes, layer.channels))
                .collect::<Result<Vec<_>, _>>()
        });
        let textures = textures.collect::<Result<Vec<_>, _>>()?;

        let buffer = |label, size: usize, usage: BufferUsages| {
            device.wgpu.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size: size as u64,
                usage,
                mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
            })
        };
        let (from, to) = (BufferUsages::COPY_SRC, BufferUsages::COPY_DST);
        let mut resources = Self {
            layout: layout.clone(),
            planes,
            layers: Vec::new(),
            upload: buffer("upload", upload_bytes, BufferUsages::MAP_WRITE | from),
            jobs: buffer("jobs", job_bytes, BufferUsages::UNIFORM | to),
            output: buffer("output", frame_bytes, BufferUsages::STORAGE | from),
            download: buffer("download", frame_bytes, BufferUsages::MAP_READ | to),
        };
        for (index, (grid, textures)) in layout.grids.iter().zip(textures).enumerate() {
            resources.bind_grid(device, index, grid, &textures);
        }
        Ok(resources)
    }

    pub fn suit(&self, layout: &Layout) -> bool {
        self.layout == *layout
    }

    fn bind_grid(
        &mut self,
        device: &Device,
        index: usize,
        grid: &Grid,
        textures: &[wgpu::Texture],
    ) {
        let has_alpha = |layer: &Layer| layer.channel_of(ALPHA).is_some();
        // Something must be bound, even if the shader is told to ignore it.
        let alpha = grid.layers.iter().position(has_alpha).unwrap_or(0);
        let alpha = textures[alpha].create_view(&Default::default());
        for (layer, texture) in grid.layers.iter().zip(textures) {
            let input = texture.create_view(&Default::default());
            let fields = std::array::from_fn(|field| {
                let job = (self.layers.len() * MAX_FIELDS + field) * JOB_STRIDE;
                let bindings = [
                    part_of(&self.jobs, &(job..job + size_of::<Job>())),
                    BindingResource::TextureView(&input),
                    BindingResource::TextureView(&alpha),
                    part_of(&self.output, &self.planes[layer.plane].bytes),
                ];
                (job, bind(device, 0, bindings))
            });
            self.layers.push(LayerBinding {
                grid: index,
                layer: *layer,
                texture: texture.clone(),
                fields,
            });
        }
    }
}

/// The displacement map, or one texel in its place.
pub struct MapTexture {
    map: Option<Arc<DisplacementMap>>,
    pub group: wgpu::BindGroup,
}

impl MapTexture {
    pub fn new(device: &Device, map: Option<&Arc<DisplacementMap>>) -> Result<Self, GpuError> {
        let texture = create_texture(device, map.map_or([1, 1], |map| map.size), 2, 2)?;
        if let Some(map) = map {
            let rows = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some((map.size[0] * DisplacementMap::TEXEL_BYTES) as u32),
                ..Default::default()
            };
            let queue = &device.queue;
            queue.write_texture(texture.as_image_copy(), &map.texels, rows, texture.size());
        }
        let view = texture.create_view(&Default::default());
        Ok(Self {
            map: map.cloned(),
            group: bind(device, 1, [BindingResource::TextureView(&view)]),
        })
    }

    /// A frame that reads no map can do with any.
    pub fn suits(&self, wanted: Option<&Arc<DisplacementMap>>) -> bool {
        wanted.is_none_or(|wanted| {
            self.map
                .as_ref()
                .is_some_and(|map| Arc::ptr_eq(map, wanted))
        })
    }
}

fn within(limit: u64, needed: usize, what: &'static str) -> Result<(), GpuError> {
    match needed as u64 {
        needed if needed > limit => Err(GpuError::TooLarge {
            what,
            needed,
            limit,
        }),
        _ => Ok(()),
    }
}

fn create_texture(
    device: &Device,
    [width, height]: [usize; 2],
    sample_bytes: usize,
    channels: usize,
) -> Result<wgpu::Texture, GpuError> {
    let (format, width) = match (sample_bytes, channels) {
        (1, 2) => (TextureFormat::Rg8Uint, width),
        (1, 4) => (TextureFormat::Rgba8Uint, width),
        (1, _) => (TextureFormat::R8Uint, width * channels),
        (_, 2) => (TextureFormat::Rg16Uint, width),
        (_, 4) => (TextureFormat::Rgba16Uint, width),
        (_, _) => (TextureFormat::R16Uint, width * channels),
    };
    let limit = device.wgpu.limits().max_texture_dimension_2d;
    within(limit.into(), width.max(height), "a texture's side")?;
    Ok(device.wgpu.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: width as u32,
            height: height as u32,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }))
}

fn part_of<'a>(buffer: &'a wgpu::Buffer, bytes: &Range<usize>) -> BindingResource<'a> {
    BindingResource::Buffer(wgpu::BufferBinding {
        buffer,
        offset: bytes.start as u64,
        size: wgpu::BufferSize::new(bytes.len() as u64),
    })
}

fn bind<const N: usize>(
    device: &Device,
    group: u32,
    resources: [BindingResource; N],
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.wgpu.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &device.pipeline.get_bind_group_layout(group),
        entries: &entries,
    })
}
