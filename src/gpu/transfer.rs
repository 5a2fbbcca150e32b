//! A frame's way to the GPU and back: one copy in, one submission, one wait, one copy out.

use std::sync::mpsc;
use std::time::Duration;

use wgpu::MapMode;

use super::GpuError;
use super::device::Device;
use super::job::Job;
use super::resources::{MapTexture, Resources};
use crate::warp::frame::{Frame, FrameMut};
use crate::warp::plan::Plan;

/// Samples that one workgroup of `shaders/store.wgsl` writes, across and down.
const WORKGROUP: [usize; 2] = [32, 8];

/// Long enough for a software adapter on a large frame; after that the GPU counts as hung.
const TIMEOUT: Duration = Duration::from_secs(120);

pub fn round_trip(
    device: &Device,
    resources: &Resources,
    map: &MapTexture,
    plan: &Plan,
    input: &Frame,
    output: &mut FrameMut,
) -> Result<(), GpuError> {
    let mut encoder = device.wgpu.create_command_encoder(&Default::default());
    record_upload(&mut encoder, resources);
    {
        let upload = resources.upload.get_mapped_range_mut(..);
        let mut upload = upload.map_err(GpuError::failed)?;
        copy_in(&mut upload, resources, plan, input);
        let mut compute = encoder.begin_compute_pass(&Default::default());
        compute.set_pipeline(&device.pipeline);
        compute.set_bind_group(1, &map.group, &[]);
        record_passes(&mut compute, &mut upload, resources, plan);
    }
    resources.upload.unmap();
    encoder.copy_buffer_to_buffer(&resources.output, 0, &resources.download, 0, None);
    submit_and_wait(device, encoder, resources)?;
    copy_out(resources, plan, output)
}

fn copy_in(upload: &mut wgpu::BufferViewMut, resources: &Resources, plan: &Plan, input: &Frame) {
    for ((shape, span), plane) in plan.layout.planes.iter().zip(&resources.planes).zip(input) {
        for (row, start) in span.bytes.clone().step_by(span.stride).enumerate() {
            let mut to = upload.slice(start..start + shape.row_bytes);
            to.copy_from_slice(plane.row(row, shape.row_bytes));
        }
    }
}

fn record_upload(encoder: &mut wgpu::CommandEncoder, resources: &Resources) {
    let Resources { upload, jobs, .. } = resources;
    encoder.copy_buffer_to_buffer(upload, resources.output.size(), jobs, 0, jobs.size());
    for binding in &resources.layers {
        let span = &resources.planes[binding.layer.plane];
        let from = wgpu::TexelCopyBufferInfo {
            buffer: upload,
            layout: wgpu::TexelCopyBufferLayout {
                offset: span.bytes.start as u64,
                bytes_per_row: Some(span.stride as u32),
                rows_per_image: None,
            },
        };
        let texture = &binding.texture;
        encoder.copy_buffer_to_texture(from, texture.as_image_copy(), texture.size());
    }
}

/// Records a dispatch for each field of each layer, and writes its job after the frame.
fn record_passes(
    compute: &mut wgpu::ComputePass,
    upload: &mut wgpu::BufferViewMut,
    resources: &Resources,
    plan: &Plan,
) {
    for binding in &resources.layers {
        let stride = resources.planes[binding.layer.plane].stride;
        for (field, (job_offset, group)) in binding.fields.iter().enumerate() {
            let Some(pass) = plan.pass(&plan.layout.grids[binding.grid], field) else {
                continue;
            };
            let job = Job::new(plan, &pass, &binding.layer, stride);
            let start = resources.output.size() as usize + job_offset;
            let mut to = upload.slice(start..start + size_of::<Job>());
            to.copy_from_slice(bytemuck::bytes_of(&job));

            let [x, y] = [0, 1].map(|axis| pass.size[axis].div_ceil(WORKGROUP[axis]) as u32);
            compute.set_bind_group(0, group, &[]);
            compute.dispatch_workgroups(x, y, 1);
        }
    }
}

/// Returns with `download` mapped, and `upload` mapped again for the next frame.
fn submit_and_wait(
    device: &Device,
    encoder: wgpu::CommandEncoder,
    resources: &Resources,
) -> Result<(), GpuError> {
    let staging = [
        (&resources.upload, MapMode::Write),
        (&resources.download, MapMode::Read),
    ];
    let (sender, mapped) = mpsc::sync_channel(staging.len());
    for (buffer, mode) in staging {
        let sender = sender.clone();
        // Nobody listens any more if the wait has failed.
        encoder.map_buffer_on_submit(buffer, mode, .., move |result| drop(sender.send(result)));
    }
    drop(sender);

    let submission = device.queue.submit([encoder.finish()]);
    let wait = wgpu::PollType::Wait {
        submission_index: Some(submission.ok_or_else(|| GpuError::failed("the work was refused"))?),
        timeout: Some(TIMEOUT),
    };
    device.wgpu.poll(wait).map_err(GpuError::failed)?;
    // Another element's poll may be the one that runs our callbacks, a moment from now.
    for _ in staging {
        let result = mapped.recv_timeout(TIMEOUT).map_err(GpuError::failed)?;
        result.map_err(GpuError::failed)?;
    }
    Ok(())
}

fn copy_out(resources: &Resources, plan: &Plan, output: &mut FrameMut) -> Result<(), GpuError> {
    let download = resources.download.get_mapped_range(..);
    let download = download.map_err(GpuError::failed)?;
    for ((shape, span), plane) in plan.layout.planes.iter().zip(&resources.planes).zip(output) {
        for (row, from) in download[span.bytes.clone()].chunks(span.stride).enumerate() {
            let to = plane.row(row, shape.row_bytes);
            to.copy_from_slice(&from[..shape.row_bytes]);
        }
    }
    drop(download);
    resources.download.unmap();
    Ok(())
}
