//! A frame's way to the GPU and back: one copy in, a submission for each band, one copy out.

use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use wgpu::{CommandEncoder, ComputePipeline, MapMode};

use super::device::Device;
use super::error::GpuError;
use super::resources::{MapTexture, Resources, UNIFORMS_STRIDE};
use super::thread::POLL;
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::layout::{Grid, Layout, MAX_GRIDS};
use crate::shader::key::ShaderKey;
use crate::shader::pyramid::LevelRect;
use crate::shader::texels::Packing;
use crate::shader::uniforms::Uniforms;
use crate::warp::filter::Filter;
use crate::warp::plan::Plan;

/// Long enough for a software adapter on a busy machine; after that the GPU counts as hung.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Writes bytes at an offset in the upload buffer.
type Put<'a> = &'a mut dyn FnMut(usize, &[u8]);

/// The pipelines for a key, by grid.
pub struct Shaders {
    pub key: ShaderKey,
    pub warp: ArrayVec<ComputePipeline, MAX_GRIDS>,
    /// For the levels of a pyramid.
    pub halve: Option<ArrayVec<ComputePipeline, MAX_GRIDS>>,
}

pub struct Transfer<'a> {
    pub device: &'a Device,
    pub shaders: &'a Shaders,
    pub resources: &'a Resources,
    pub map: &'a MapTexture,
    pub interrupt: &'a AtomicBool,
}

impl Transfer<'_> {
    /// Runs one workgroup of each warp, since some drivers compile a shader only when it first runs.
    pub fn warm_up(&self) -> Result<(), GpuError> {
        let mut encoder = self.device.wgpu.create_command_encoder(&Default::default());
        for (grid, pipeline) in self.shaders.warp.iter().enumerate() {
            let mut compute = encoder.begin_compute_pass(&Default::default());
            self.dispatch(&mut compute, pipeline, grid, [1, 1]);
        }
        self.submit_and_wait(encoder)
    }

    pub fn round_trip(
        &self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
    ) -> Result<(), GpuError> {
        let (
            Resources {
                output, download, ..
            },
            layout,
        ) = (self.resources, target.layout);
        let new_encoder = || self.device.wgpu.create_command_encoder(&Default::default());
        let mut encoder = new_encoder();
        self.upload(&mut encoder, plan, sources, layout)?;

        let bands = self.shaders.key.bands(plan, layout);
        self.record_band(&mut encoder, plan, layout, 0, bands);
        for band in 1..bands {
            self.submit_and_wait(encoder)?;
            encoder = new_encoder();
            self.record_band(&mut encoder, plan, layout, band, bands);
        }
        encoder.copy_buffer_to_buffer(output, 0, download, 0, None);
        self.finish(encoder)?;
        self.copy_out(target)
    }

    fn upload(
        &self,
        encoder: &mut CommandEncoder,
        plan: &Plan,
        sources: &[Frame],
        layout: &Layout,
    ) -> Result<(), GpuError> {
        let resources = self.resources;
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
                    first: [0, self.top(source, index)],
                    size: grid.size,
                };
                let offset = |plane| resources.upload_offset(source, plane);
                self.record_copy(encoder, (&resources.upload, offset), (index, grid), place);
                self.record_pyramid(encoder, &mut put, plan, source, (index, grid));
            }
        }
        for (index, grid) in layout.grids.iter().enumerate() {
            let source = |source: usize| {
                (
                    &sources[source].layout.grids[index],
                    self.top(source, index),
                )
            };
            let uniforms = Uniforms::new(plan, source, grid, self.row_bytes(grid));
            self.record_uniforms(
                encoder,
                &mut put,
                index * UNIFORMS_STRIDE,
                index,
                uniforms.bytes(plan.subframes().count()),
            );
        }
        drop(view);
        resources.upload.unmap();
        Ok(())
    }

    /// The row of a grid's textures at which a source starts.
    fn top(&self, source: usize, grid: usize) -> usize {
        source * self.resources.capacity.room(grid)[1]
    }

    fn row_bytes(&self, grid: &Grid) -> usize {
        self.resources.planes[grid.views[0].plane].stride
    }

    /// Makes `uniforms` those of a grid from here on, by way of `at` in the upload buffer.
    fn record_uniforms(
        &self,
        encoder: &mut CommandEncoder,
        put: Put,
        at: usize,
        grid: usize,
        uniforms: &[u8],
    ) {
        let Resources {
            upload,
            uniform_buffer,
            ..
        } = self.resources;
        put(at, uniforms);
        encoder.copy_buffer_to_buffer(
            upload,
            at as u64,
            uniform_buffer,
            (grid * UNIFORMS_STRIDE) as u64,
            uniforms.len() as u64,
        );
    }

    /// Each level goes by way of the output buffer, as shaders cannot write such textures.
    fn record_pyramid(
        &self,
        encoder: &mut CommandEncoder,
        put: Put,
        plan: &Plan,
        source: usize,
        (index, grid): (usize, &Grid),
    ) {
        let (Some(halve), Some(key)) = (&self.shaders.halve, self.shaders.key.halving()) else {
            return;
        };
        let (resources, finest) = (self.resources, LevelRect::of(grid, self.top(source, index)));
        for level in 1..plan.filter.levels() {
            let uniforms = Uniforms::halving(plan, finest, level, self.row_bytes(grid));
            self.record_uniforms(
                encoder,
                put,
                resources.halving_offset(source, index, level),
                index,
                uniforms.bytes(1),
            );
            let place = finest.level(level);
            let (_, groups) = self.workgroups(key.filter, grid, place.size);
            self.dispatch(
                &mut encoder.begin_compute_pass(&Default::default()),
                &halve[index],
                index,
                groups,
            );
            let offset = |plane: usize| resources.planes[plane].bytes.start;
            self.record_copy(encoder, (&resources.output, offset), (index, grid), place);
        }
    }

    /// From a buffer, in which `offset` gives the start of each plane, to a grid's textures.
    fn record_copy(
        &self,
        encoder: &mut CommandEncoder,
        (buffer, offset): (&wgpu::Buffer, impl Fn(usize) -> usize),
        (index, grid): (usize, &Grid),
        place: LevelRect,
    ) {
        let packing = Packing::new(self.shaders.key.format, grid);
        let [[x, y], [width, height]] = [place.first, place.size]
            .map(|[across, down]| [packing.texture_width(across) as u32, down as u32]);
        for (view, texture) in grid.views.iter().zip(&self.resources.grids[index].textures) {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: offset(view.plane) as u64,
                bytes_per_row: Some(self.resources.planes[view.plane].stride as u32),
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
    }

    /// The rows of each, and how many across and down cover `size` samples.
    fn workgroups(&self, filter: Filter, grid: &Grid, size: [usize; 2]) -> (usize, [usize; 2]) {
        let samples = Packing::new(self.shaders.key.format, grid).workgroup_samples(filter);
        (
            samples[1],
            [0, 1].map(|axis| size[axis].div_ceil(samples[axis])),
        )
    }

    fn dispatch(
        &self,
        compute: &mut wgpu::ComputePass,
        pipeline: &ComputePipeline,
        grid: usize,
        [across, down]: [usize; 2],
    ) {
        compute.set_pipeline(pipeline);
        compute.set_bind_group(0, &self.resources.grids[grid].group, &[]);
        compute.set_bind_group(1, &self.map.group, &[]);
        compute.dispatch_workgroups(across as u32, down as u32, 1);
    }

    /// Records a dispatch for each grid.
    fn record_band(
        &self,
        encoder: &mut CommandEncoder,
        plan: &Plan,
        layout: &Layout,
        band: usize,
        bands: usize,
    ) {
        let mut compute = encoder.begin_compute_pass(&Default::default());
        for (index, grid) in layout.grids.iter().enumerate() {
            let (rows, [across, down]) = self.workgroups(plan.filter, grid, grid.size);
            let [first, end] = [band, band + 1].map(|band| down * band / bands);
            if band > 0 {
                let at = index * UNIFORMS_STRIDE + offset_of!(Uniforms, first_row);
                let row = ((first * rows) as u32).to_ne_bytes();
                self.device
                    .queue
                    .write_buffer(&self.resources.uniform_buffer, at as u64, &row);
            }
            self.dispatch(
                &mut compute,
                &self.shaders.warp[index],
                index,
                [across, end - first],
            );
        }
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
