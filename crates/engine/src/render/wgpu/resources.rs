//! The textures, buffers and bind groups that last from frame to frame.

use std::ops::Range;

use arrayvec::ArrayVec;
use wgpu::{BindingResource, BufferUsages, TextureFormat};

use super::capacity::Capacity;
use super::device::Device;
use super::error::GpuError;
use crate::picture::format::MAX_PLANES;
use crate::picture::layout::{Layout, MAX_GRIDS};
use crate::shader::passes::MAX_PASSES;
use crate::shader::texels::{
    FLOATS_BINDING, MAX_VIEWS, Packing, UNIFORMS_BINDING, input_binding, output_binding,
};
use crate::shader::uniforms::Uniforms;

/// What copies to textures ask of rows, and the most that any adapter asks of bindings.
const ALIGNMENT: usize = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize;

/// Bytes from one pass's uniforms to the next.
pub const UNIFORMS_STRIDE: usize = size_of::<Uniforms>().next_multiple_of(ALIGNMENT);

pub struct Resources {
    pub capacity: Capacity,
    /// Within a frame, in `upload`, `output` and `download` alike.
    pub planes: ArrayVec<PlaneSpan, MAX_PLANES>,
    /// By grid and view, with the sources one below the other.
    pub textures: ArrayVec<ArrayVec<wgpu::Texture, MAX_PLANES>, MAX_GRIDS>,
    pub floats: wgpu::Texture,
    /// Those that draw each grid, and then the one that draws floats. Each has its own part of `uniform_buffer`.
    pub groups: ArrayVec<wgpu::BindGroup, { MAX_GRIDS + 1 }>,
    /// The uniforms of each pass, and then a frame for each source. Mapped between frames.
    pub upload: wgpu::Buffer,
    pub uniform_buffer: wgpu::Buffer,
    pub output: wgpu::Buffer,
    pub float_output: wgpu::Buffer,
    /// Bytes from one row of `float_output` to the next.
    pub float_stride: usize,
    pub download: wgpu::Buffer,
}

pub struct PlaneSpan {
    pub bytes: Range<usize>,
    pub stride: usize,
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
        let float_stride =
            (capacity.floats[0] * Packing::FLOATS.texel_bytes()).next_multiple_of(ALIGNMENT);
        let float_bytes = float_stride * capacity.floats[1];
        within(
            limits.max_storage_buffer_binding_size,
            float_bytes,
            "the size in bytes of a blur or a glow",
        )?;
        let uniforms_bytes = (MAX_GRIDS + 1) * UNIFORMS_STRIDE;
        let upload_bytes = MAX_PASSES * UNIFORMS_STRIDE + capacity.sources * frame_bytes;
        within(
            limits.max_buffer_size,
            upload_bytes,
            "the frame's size in bytes",
        )?;

        let textures = layout.grids.iter().enumerate().map(|(index, grid)| {
            let packing = Packing::new(capacity.format, grid);
            let size = capacity.texture_size(index);
            grid.views
                .iter()
                .map(|_| create_texture(device, size, packing))
                .collect()
        });
        let textures = textures.collect::<Result<_, _>>()?;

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
            textures,
            floats: create_texture(device, capacity.floats, Packing::FLOATS)?,
            groups: ArrayVec::new(),
            upload: buffer("upload", upload_bytes, BufferUsages::MAP_WRITE | from),
            uniform_buffer: buffer("uniform_buffer", uniforms_bytes, BufferUsages::UNIFORM | to),
            output: buffer("output", frame_bytes, BufferUsages::STORAGE | from),
            float_output: buffer("float_output", float_bytes, BufferUsages::STORAGE | from),
            float_stride,
            download: buffer("download", frame_bytes, BufferUsages::MAP_READ | to),
        };
        resources.groups = resources.bind_groups(device, layout);
        Ok(resources)
    }

    /// Where a plane of a source starts in `upload`.
    pub fn upload_offset(&self, source: usize, plane: usize) -> usize {
        MAX_PASSES * UNIFORMS_STRIDE
            + source * self.output.size() as usize
            + self.planes[plane].bytes.start
    }

    fn bind_groups(
        &self,
        device: &Device,
        layout: &Layout,
    ) -> ArrayVec<wgpu::BindGroup, { MAX_GRIDS + 1 }> {
        let view_of = |texture: &wgpu::Texture| texture.create_view(&Default::default());
        let (inputs, floats) = (
            Vec::from_iter(self.textures.iter().flatten().map(view_of)),
            view_of(&self.floats),
        );
        let grids = layout.grids.iter().map(|grid| {
            let spans = grid.views.iter().map(|view| &self.planes[view.plane].bytes);
            Vec::from_iter(spans.map(|bytes| part_of(&self.output, bytes)))
        });
        let outputs = grids.chain([vec![self.float_output.as_entire_binding()]]);
        let groups = outputs.enumerate().map(|(index, outputs)| {
            let uniforms = index * UNIFORMS_STRIDE..index * UNIFORMS_STRIDE + size_of::<Uniforms>();
            let group_layout = device.pipelines.grid_layout(outputs.len());
            let mut bindings = vec![
                (UNIFORMS_BINDING, part_of(&self.uniform_buffer, &uniforms)),
                (FLOATS_BINDING, BindingResource::TextureView(&floats)),
            ];
            // A format with fewer views repeats them, as every binding needs a texture.
            let inputs = inputs.iter().cycle().map(BindingResource::TextureView);
            bindings.extend((0..MAX_VIEWS).map(input_binding).zip(inputs));
            bindings.extend((0..).map(output_binding).zip(outputs));
            bind(device, group_layout, bindings)
        });
        groups.collect()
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

pub fn create_texture(
    device: &Device,
    [width, height]: [usize; 2],
    packing: Packing,
) -> Result<wgpu::Texture, GpuError> {
    let format = match (packing.sample_bytes, packing.texture_channels()) {
        (4, 1) => TextureFormat::R32Uint,
        (4, _) => TextureFormat::Rgba32Uint,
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

pub fn bind(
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
