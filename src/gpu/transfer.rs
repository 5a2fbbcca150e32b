//! A frame's way to the GPU and back: one copy in, a submission for each band, one copy out.

use std::mem::offset_of;
use std::sync::mpsc;
use std::time::Duration;

use wgpu::{CommandEncoder, MapMode};

use super::device::Device;
use super::error::GpuError;
use super::resources::{JOB_STRIDE, MapTexture, Resources};
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::layout::Layout;
use crate::shader::job::Job;
use crate::shader::texels::Packing;
use crate::warp::plan::Plan;

/// The most texels that one submission may load. Drivers reset a GPU that is busy with one for
/// about two seconds; at a billion loads a second, which is slow, this takes a seventh of one.
const LOADS_PER_BAND: u64 = 1 << 27;

/// Long enough for a software adapter on a busy machine; after that the GPU counts as hung.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Transfer<'a> {
    pub device: &'a Device,
    /// By grid.
    pub pipelines: &'a [wgpu::ComputePipeline],
    pub resources: &'a Resources,
    pub map: &'a MapTexture,
}

impl Transfer<'_> {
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

        let bands = bands(plan, layout);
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
        let Resources {
            upload,
            jobs,
            planes,
            capacity,
            ..
        } = self.resources;
        let mut view = upload.get_mapped_range_mut(..).map_err(GpuError::failed)?;
        let mut put =
            |at: usize, bytes: &[u8]| view.slice(at..at + bytes.len()).copy_from_slice(bytes);
        for (index, grid) in layout.grids.iter().enumerate() {
            let rows = capacity.sizes[index][1];
            let source = |source: usize| (&sources[source].layout.grids[index], source * rows);
            let job = Job::new(plan, source, grid, planes[grid.layers[0].plane].stride);
            let (at, bytes) = (index * JOB_STRIDE, job.bytes(plan.terms.len()));
            put(at, bytes);
            encoder.copy_buffer_to_buffer(upload, at as u64, jobs, at as u64, bytes.len() as u64);
        }
        for (source, frame) in sources.iter().enumerate() {
            for (plane, shape) in frame.layout.planes.iter().enumerate() {
                let start = self.resources.upload_offset(source, plane);
                for row in 0..shape.rows {
                    let bytes = frame.planes[plane].row(row, shape.row_bytes);
                    put(start + row * planes[plane].stride, bytes);
                }
            }
            self.record_textures(encoder, source, frame.layout);
        }
        drop(view);
        upload.unmap();
        Ok(())
    }

    fn record_textures(&self, encoder: &mut CommandEncoder, source: usize, layout: &Layout) {
        let resources = self.resources;
        for (index, grid) in layout.grids.iter().enumerate() {
            let size = wgpu::Extent3d {
                width: Packing::new(layout.picture.format, grid).texture_width(grid.size[0]) as u32,
                height: grid.size[1] as u32,
                depth_or_array_layers: 1,
            };
            for (layer, texture) in grid.layers.iter().zip(&resources.grids[index].textures) {
                let from = wgpu::TexelCopyBufferInfo {
                    buffer: &resources.upload,
                    layout: wgpu::TexelCopyBufferLayout {
                        offset: resources.upload_offset(source, layer.plane) as u64,
                        bytes_per_row: Some(resources.planes[layer.plane].stride as u32),
                        rows_per_image: None,
                    },
                };
                let mut to = texture.as_image_copy();
                to.origin.y = (source * resources.capacity.sizes[index][1]) as u32;
                encoder.copy_buffer_to_texture(from, to, size);
            }
        }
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
        compute.set_bind_group(1, &self.map.group, &[]);
        for (index, grid) in layout.grids.iter().enumerate() {
            let group = Packing::new(layout.picture.format, grid).workgroup_samples(plan.filter);
            let [across, down] = [0, 1].map(|axis| grid.size[axis].div_ceil(group[axis]));
            let [first, end] = [band, band + 1].map(|band| down * band / bands);
            if band > 0 {
                let at = index * JOB_STRIDE + offset_of!(Job, first_row);
                let row = ((first * group[1]) as u32).to_ne_bytes();
                self.device
                    .queue
                    .write_buffer(&self.resources.jobs, at as u64, &row);
            }
            compute.set_pipeline(&self.pipelines[index]);
            compute.set_bind_group(0, &self.resources.grids[index].group, &[]);
            compute.dispatch_workgroups(across as u32, (end - first) as u32, 1);
        }
    }

    fn submit_and_wait(&self, encoder: CommandEncoder) -> Result<(), GpuError> {
        let submission = self.device.queue.submit([encoder.finish()]);
        let wait = wgpu::PollType::Wait {
            submission_index: Some(
                submission.ok_or_else(|| GpuError::failed("the work was refused"))?,
            ),
            timeout: Some(TIMEOUT),
        };
        self.device
            .wgpu
            .poll(wait)
            .map(drop)
            .map_err(GpuError::failed)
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

fn bands(plan: &Plan, layout: &Layout) -> usize {
    let grids = layout.grids.iter();
    let texels: usize = grids
        .map(|grid| grid.size[0] * grid.size[1] * grid.layers.len())
        .sum();
    let loads = texels as u64 * (plan.terms.len() * plan.filter.most_taps()) as u64;
    loads.div_ceil(LOADS_PER_BAND) as usize
}
