//! A frame's way to the GPU and back: one copy in, a submission for each band, one copy out.

use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use wgpu::{CommandEncoder, ComputePipeline, MapMode};

use super::device::Device;
use super::error::GpuError;
use super::rasters::RasterTextures;
use super::resources::{Resources, UNIFORMS_STRIDE};
use super::thread::POLL;
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::layout::{Grid, Layout};
use crate::shader::key::{ShaderKey, Task};
use crate::shader::passes::{GpuPass, MAX_PASSES, Passes};
use crate::shader::pyramid::LevelRect;
use crate::shader::texels::Packing;
use crate::shader::uniforms::Uniforms;
use crate::warp::plan::{MAX_SOURCES, Plan};

/// Long enough for a software adapter on a busy machine; after that the GPU counts as hung.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A pass whose uniforms are in the upload buffer, and their length in bytes.
type Uploaded = (GpuPass, usize);

/// The pipelines for all of a key's tasks.
pub struct Shaders {
    pub key: ShaderKey,
    pub all: Vec<Shader>,
}

pub struct Shader {
    pub task: Task,
    pub grid: usize,
    pub pipeline: ComputePipeline,
    /// Samples that one workgroup writes, across and down.
    pub workgroup: [usize; 2],
}

pub struct RoundTrip<'a> {
    pub device: &'a Device,
    pub shaders: &'a Shaders,
    pub resources: &'a Resources,
    pub rasters: &'a RasterTextures,
    pub interrupt: &'a AtomicBool,
}

impl RoundTrip<'_> {
    /// Runs one workgroup of each shader, since some drivers compile one only when it first runs.
    pub fn warm_up(&self) -> Result<(), GpuError> {
        let mut encoder = self.new_encoder();
        // The last frame's uniforms may have been for other shaders.
        encoder.clear_buffer(&self.resources.uniform_buffer, 0, None);
        for shader in &self.shaders.all {
            self.dispatch(&mut encoder, shader, [1, 1]);
        }
        self.submit_and_wait(encoder)
    }

    pub fn round_trip(
        &self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
    ) -> Result<(), GpuError> {
        let mut encoder = self.new_encoder();
        let passes = self.upload(&mut encoder, plan, sources, target.layout)?;
        for (number, pass) in passes.into_iter().enumerate() {
            encoder = self.record_pass(encoder, number, pass, target.layout)?;
        }
        encoder.copy_buffer_to_buffer(&self.resources.output, 0, &self.resources.download, 0, None);
        self.finish(encoder)?;
        self.copy_out(target)
    }

    fn new_encoder(&self) -> CommandEncoder {
        self.device.wgpu.create_command_encoder(&Default::default())
    }

    /// Fills the upload buffer, and records the sources' way into their textures.
    fn upload(
        &self,
        encoder: &mut CommandEncoder,
        plan: &Plan,
        sources: &[Frame],
        layout: &Layout,
    ) -> Result<ArrayVec<Uploaded, MAX_PASSES>, GpuError> {
        let (resources, atlas) = (self.resources, self.resources.capacity.atlas());
        let mut view = resources
            .upload
            .get_mapped_range_mut(..)
            .map_err(GpuError::failed)?;
        let mut put =
            |at: usize, bytes: &[u8]| view.slice(at..at + bytes.len()).copy_from_slice(bytes);
        for (source, frame) in sources.iter().enumerate() {
            for (plane, shape) in frame.layout.planes.iter().enumerate() {
                let start = resources.upload_offset(source, plane);
                for row in 0..shape.rows {
                    let bytes = frame.planes[plane].row(row, shape.row_bytes);
                    put(start + row * resources.planes[plane].stride, bytes);
                }
            }
            for (index, grid) in frame.layout.grids.iter().enumerate() {
                let place = LevelRect {
                    first: [0, atlas.top(source, index)],
                    size: grid.size,
                };
                let offset = |plane| resources.upload_offset(source, plane);
                self.copy_to_inputs(encoder, (&resources.upload, offset), (index, grid), place);
            }
        }
        let mut uploaded = ArrayVec::new();
        let run = |pass: GpuPass, uniforms: &mut Uniforms| {
            let stride = match pass.task.draws_floats() {
                true => resources.float_stride,
                false => resources.planes[layout.grids[pass.grid].views[0].plane].stride,
            };
            uniforms.row_words = (stride / 4) as u32;
            let bytes = uniforms.bytes(pass.subframes);
            put(uploaded.len() * UNIFORMS_STRIDE, bytes);
            uploaded
                .try_push((pass, bytes.len()))
                .map_err(GpuError::failed)
        };
        let sources =
            &ArrayVec::<_, MAX_SOURCES>::from_iter(sources.iter().map(|frame| frame.layout));
        let passes = Passes {
            plan,
            sources,
            atlas,
            run,
        };
        passes.draw(layout)?;
        drop(view);
        resources.upload.unmap();
        Ok(uploaded)
    }

    /// Every band of the pass but its last is submitted. Returns the encoder that has the last.
    fn record_pass(
        &self,
        mut encoder: CommandEncoder,
        number: usize,
        (pass, bytes): Uploaded,
        layout: &Layout,
    ) -> Result<CommandEncoder, GpuError> {
        let (resources, mut shaders) = (self.resources, self.shaders.all.iter());
        let shader = shaders.find(|shader| (shader.task, shader.grid) == (pass.task, pass.grid));
        let shader = shader.expect("a key lists the tasks of its plans");
        let (from, to) = (
            number * UNIFORMS_STRIDE,
            self.group(shader) * UNIFORMS_STRIDE,
        );
        let uniforms = &resources.uniform_buffer;
        encoder.copy_buffer_to_buffer(
            &resources.upload,
            from as u64,
            uniforms,
            to as u64,
            bytes as u64,
        );
        let [across, down] = [0, 1].map(|axis| pass.size[axis].div_ceil(shader.workgroup[axis]));
        for band in 0..pass.bands {
            let [first, end] = [band, band + 1].map(|band| down * band / pass.bands);
            if band > 0 {
                self.submit_and_wait(encoder)?;
                encoder = self.new_encoder();
                let at = to + offset_of!(Uniforms, first_row);
                let row = ((first * shader.workgroup[1]) as u32).to_ne_bytes();
                self.device.queue.write_buffer(uniforms, at as u64, &row);
            }
            self.dispatch(&mut encoder, shader, [across, end - first]);
        }
        let size = pass.size;
        match pass.copy_to.map(|first| LevelRect { first, size }) {
            None => {}
            Some(place) if pass.task.draws_floats() => {
                let rows = (&resources.float_output, 0, resources.float_stride);
                copy_to_texture(
                    &mut encoder,
                    rows,
                    &resources.floats,
                    Packing::FLOATS,
                    place,
                );
            }
            Some(place) => {
                let offset = |plane: usize| resources.planes[plane].bytes.start;
                let grid = (pass.grid, &layout.grids[pass.grid]);
                self.copy_to_inputs(&mut encoder, (&resources.output, offset), grid, place);
            }
        }
        Ok(encoder)
    }

    /// From a buffer, in which `offset` gives the start of each plane, to a grid's textures.
    fn copy_to_inputs(
        &self,
        encoder: &mut CommandEncoder,
        (buffer, offset): (&wgpu::Buffer, impl Fn(usize) -> usize),
        (index, grid): (usize, &Grid),
        place: LevelRect,
    ) {
        let packing = Packing::new(self.shaders.key.format, grid);
        for (view, texture) in grid.views.iter().zip(&self.resources.textures[index]) {
            let rows = (
                buffer,
                offset(view.plane),
                self.resources.planes[view.plane].stride,
            );
            copy_to_texture(encoder, rows, texture, packing, place);
        }
    }

    /// The index of the bind group that `shader` takes.
    fn group(&self, shader: &Shader) -> usize {
        match shader.task.draws_floats() {
            true => self.resources.groups.len() - 1,
            false => shader.grid,
        }
    }

    fn dispatch(&self, encoder: &mut CommandEncoder, shader: &Shader, [across, down]: [usize; 2]) {
        let mut compute = encoder.begin_compute_pass(&Default::default());
        compute.set_pipeline(&shader.pipeline);
        compute.set_bind_group(0, &self.resources.groups[self.group(shader)], &[]);
        compute.set_bind_group(1, &self.rasters.group, &[]);
        compute.dispatch_workgroups(across as u32, down as u32, 1);
    }

    fn submit_and_wait(&self, encoder: CommandEncoder) -> Result<(), GpuError> {
        let submission = self.device.queue.submit([encoder.finish()]);
        let wait = wgpu::PollType::Wait {
            submission_index: Some(
                submission.ok_or_else(|| GpuError::failed("the work was refused"))?,
            ),
            timeout: Some(POLL),
        };
        // In steps, also because wgpu's GL backend ends any wait after about two seconds.
        let start = Instant::now();
        loop {
            match self.device.wgpu.poll(wait.clone()) {
                Err(wgpu::PollError::Timeout) if self.interrupt.load(Ordering::Relaxed) => {
                    return Err(GpuError::Interrupted);
                }
                Err(wgpu::PollError::Timeout) if start.elapsed() < TIMEOUT => {}
                result => return result.map(drop).map_err(GpuError::failed),
            }
        }
    }

    /// Returns with `download` mapped, and `upload` mapped again for the next frame.
    fn finish(&self, encoder: CommandEncoder) -> Result<(), GpuError> {
        let staging = [
            (&self.resources.upload, MapMode::Write),
            (&self.resources.download, MapMode::Read),
        ];
        let (sender, mapped) = mpsc::sync_channel(staging.len());
        for (buffer, mode) in staging {
            let sender = sender.clone();
            // Nobody listens any more if the wait has failed.
            encoder.map_buffer_on_submit(buffer, mode, .., move |result| drop(sender.send(result)));
        }
        drop(sender);
        self.submit_and_wait(encoder)?;
        // Another element's poll may be the one that runs our callbacks, a moment from now.
        for _ in staging {
            let result = mapped.recv_timeout(TIMEOUT).map_err(GpuError::failed)?;
            result.map_err(GpuError::failed)?;
        }
        Ok(())
    }

    fn copy_out(&self, target: &mut FrameMut) -> Result<(), GpuError> {
        let Resources {
            download, planes, ..
        } = self.resources;
        let view = download.get_mapped_range(..).map_err(GpuError::failed)?;
        for ((shape, span), plane) in target
            .layout
            .planes
            .iter()
            .zip(planes)
            .zip(&mut target.planes)
        {
            let rows = view[span.bytes.clone()].chunks(span.stride);
            for (row, from) in rows.take(shape.rows).enumerate() {
                plane
                    .row(row, shape.row_bytes)
                    .copy_from_slice(&from[..shape.row_bytes]);
            }
        }
        drop(view);
        download.unmap();
        Ok(())
    }
}

/// The rows lie in `buffer` from the byte `offset` on, and `stride` bytes apart.
fn copy_to_texture(
    encoder: &mut CommandEncoder,
    (buffer, offset, stride): (&wgpu::Buffer, usize, usize),
    texture: &wgpu::Texture,
    packing: Packing,
    place: LevelRect,
) {
    let [[x, y], [width, height]] = [place.first, place.size]
        .map(|[across, down]| [packing.texture_width(across) as u32, down as u32]);
    let layout = wgpu::TexelCopyBufferLayout {
        offset: offset as u64,
        bytes_per_row: Some(stride as u32),
        rows_per_image: None,
    };
    encoder.copy_buffer_to_texture(
        wgpu::TexelCopyBufferInfo { buffer, layout },
        wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x, y, z: 0 },
            ..texture.as_image_copy()
        },
        wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
    );
}
