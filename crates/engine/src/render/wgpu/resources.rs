//! The textures, buffers and bind groups that last from frame to frame.

use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;
use wgpu::{BindingResource, BufferUsages, TextureFormat};

use super::capacity::Capacity;
use super::device::Device;
use super::error::GpuError;
use crate::picture::format::MAX_PLANES;
use crate::picture::layout::{Grid, Layout, MAX_GRIDS};
use crate::shader::texels::{Packing, UNIFORMS_BINDING, input_binding, output_binding};
use crate::shader::uniforms::Uniforms;
use crate::warp::footprint::LEVELS;
use crate::warp::map::DisplacementMap;
use crate::warp::plan::Plan;

/// What copies to textures ask of rows, and the most that any adapter asks of bindings.
const ALIGNMENT: usize = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize;

/// Bytes from one grid's uniforms to the next.
pub const UNIFORMS_STRIDE: usize = size_of::<Uniforms>().next_multiple_of(ALIGNMENT);

const PYRAMID_UNIFORMS_BYTES: usize =
    (MAX_GRIDS * LEVELS * Uniforms::size(1)).next_multiple_of(ALIGNMENT);

pub struct Resources {
    pub capacity: Capacity,
    /// Within a frame, in `upload`, `output` and `download` alike.
    pub planes: ArrayVec<PlaneSpan, MAX_PLANES>,
    pub grids: ArrayVec<GridBinding, MAX_GRIDS>,
    /// A copy of `uniform_buffer`, then for each source a frame and the uniforms that draw its pyramid.
    /// Mapped between frames.
    pub upload: wgpu::Buffer,
    pub uniform_buffer: wgpu::Buffer,
    pub output: wgpu::Buffer,
    pub download: wgpu::Buffer,
}

pub struct PlaneSpan {
    pub bytes: Range<usize>,
    pub stride: usize,
}

pub struct GridBinding {
    /// One for each view, with the sources one below the other.
    pub textures: ArrayVec<wgpu::Texture, MAX_PLANES>,
    pub group: wgpu::BindGroup,
}

impl Resources {
    /// Of `layout`, only the format counts.
    pub fn new(device: &Device, layout: &Layout, capacity: Capacity) -> Result<Self, GpuError> {
        let limits = device.wgpu.limits();
        let planes = plane_spans(layout, &capacity);
        for span in &planes {
            let limit = limits.max_storage_buffer_binding_size;
            within(limit, span.bytes.len(), "a plane's size in bytes")?;
        }
        let frame_bytes = planes.last().map_or(0, |span| span.bytes.end);
        let uniforms_bytes = layout.grids.len() * UNIFORMS_STRIDE;
        let upload_bytes =
            uniforms_bytes + capacity.sources * (frame_bytes + PYRAMID_UNIFORMS_BYTES);
        within(
            limits.max_buffer_size,
            upload_bytes,
            "the frame's size in bytes",
        )?;

        let textures = layout.grids.iter().enumerate().map(|(index, grid)| {
            let [width, height] = capacity.room(index);
            let packing = Packing::new(capacity.format, grid);
            let size = [width, height * capacity.sources];
            grid.views
                .iter()
                .map(|_| create_texture(device, size, packing))
                .collect()
        });
        let textures: Vec<_> = textures.collect::<Result<_, _>>()?;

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
            capacity,
            planes,
            grids: ArrayVec::new(),
            upload: buffer("upload", upload_bytes, BufferUsages::MAP_WRITE | from),
            uniform_buffer: buffer("uniform_buffer", uniforms_bytes, BufferUsages::UNIFORM | to),
            output: buffer("output", frame_bytes, BufferUsages::STORAGE | from),
            download: buffer("download", frame_bytes, BufferUsages::MAP_READ | to),
        };
        for (grid, textures) in layout.grids.iter().zip(textures) {
            resources.add_grid(device, grid, textures);
        }
        Ok(resources)
    }

    /// Where a plane of a source starts in `upload`.
    pub fn upload_offset(&self, source: usize, plane: usize) -> usize {
        self.source_offset(source) + self.planes[plane].bytes.start
    }

    /// The byte offset of the uniforms that draw a level of the pyramid.
    pub fn halving_offset(&self, source: usize, grid: usize, level: usize) -> usize {
        self.source_offset(source + 1) - PYRAMID_UNIFORMS_BYTES
            + (grid * LEVELS + level) * Uniforms::size(1)
    }

    fn source_offset(&self, source: usize) -> usize {
        self.uniform_buffer.size() as usize
            + source * (self.output.size() as usize + PYRAMID_UNIFORMS_BYTES)
    }

    fn add_grid(
        &mut self,
        device: &Device,
        grid: &Grid,
        textures: ArrayVec<wgpu::Texture, MAX_PLANES>,
    ) {
        let views = Vec::from_iter(
            textures
                .iter()
                .map(|texture| texture.create_view(&Default::default())),
        );
        let uniforms = self.grids.len() * UNIFORMS_STRIDE;
        let mut bindings = vec![(
            UNIFORMS_BINDING,
            part_of(
                &self.uniform_buffer,
                &(uniforms..uniforms + size_of::<Uniforms>()),
            ),
        )];
        for (index, (view, texture)) in grid.views.iter().zip(&views).enumerate() {
            let output = part_of(&self.output, &self.planes[view.plane].bytes);
            bindings.push((input_binding(index), BindingResource::TextureView(texture)));
            bindings.push((output_binding(index), output));
        }
        let group = bind(device, device.pipelines.grid_layout(views.len()), bindings);
        self.grids.push(GridBinding { textures, group });
    }
}

fn plane_spans(layout: &Layout, capacity: &Capacity) -> ArrayVec<PlaneSpan, MAX_PLANES> {
    let mut end = 0;
    let spans = (0..layout.planes.len()).map(|plane| {
        let (mut row_bytes, mut rows) = (0, 0);
        for (grid, [width, height]) in layout.grids.iter().zip(capacity.sizes) {
            if grid.views.iter().any(|view| view.plane == plane) {
                row_bytes = Packing::new(capacity.format, grid)
                    .row_bytes(width)
                    .max(row_bytes);
                rows = height;
            }
        }
        let stride = row_bytes.next_multiple_of(ALIGNMENT);
        let bytes = end..end + stride * rows;
        end = bytes.end;
        PlaneSpan { bytes, stride }
    });
    spans.collect()
}

/// The displacement map, or one texel in its place.
pub struct MapTexture {
    map: Option<Arc<DisplacementMap>>,
    pub group: wgpu::BindGroup,
}

impl MapTexture {
    pub fn new(device: &Device, plan: &Plan) -> Result<Self, GpuError> {
        let map = plan.map();
        let packing = Packing {
            sample_bytes: 2,
            channels: 2,
        };
        let texture = create_texture(device, map.map_or([1, 1], |map| map.size), packing)?;
        if let Some(map) = map {
            let rows = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some((map.size[0] * DisplacementMap::TEXEL_BYTES) as u32),
                ..Default::default()
            };
            let queue = &device.queue;
            queue.write_texture(texture.as_image_copy(), &map.texels, rows, texture.size());
        }
        let view = texture.create_view(&Default::default());
        let bindings = vec![(0, BindingResource::TextureView(&view))];
        Ok(Self {
            map: map.cloned(),
            group: bind(device, &device.pipelines.map_layout, bindings),
        })
    }

    /// A frame that reads no map can do with any.
    pub fn suits(&self, plan: &Plan) -> bool {
        let has = |wanted| {
            self.map
                .as_ref()
                .is_some_and(|map| Arc::ptr_eq(map, wanted))
        };
        plan.map().is_none_or(has)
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
    packing: Packing,
) -> Result<wgpu::Texture, GpuError> {
    let format = match (packing.sample_bytes, packing.texture_channels()) {
        (1, 2) => TextureFormat::Rg8Uint,
        (1, 4) => TextureFormat::Rgba8Uint,
        (1, _) => TextureFormat::R8Uint,
        (_, 2) => TextureFormat::Rg16Uint,
        (_, 4) => TextureFormat::Rgba16Uint,
        (_, _) => TextureFormat::R16Uint,
    };
    let width = packing.texture_width(width);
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

fn bind(
    device: &Device,
    layout: &wgpu::BindGroupLayout,
    bindings: Vec<(u32, BindingResource)>,
) -> wgpu::BindGroup {
    let entries = bindings.into_iter();
    let entries = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    device.wgpu.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &Vec::from_iter(entries),
    })
}
