//! The least that a frame in system memory can cost on a GPU: upload, a copying pass, read back.

use wgpu::{BufferUsages, MapMode};

use crate::contender::{Contender, Video, per_frame};

const SHADER: &str = "
@group(0) @binding(0) var<storage> input: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> output: array<vec4u>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&input) {
        output[id.x] = input[id.x];
    }
}";
const BYTES_PER_WORKGROUP: usize = 256 * 16;

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pub is_software: bool,
}

impl Gpu {
    /// Opens the adapter that the element's `active-backend` names.
    pub fn open(active_backend: &str) -> Self {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let is_active = |info: wgpu::AdapterInfo| {
            active_backend.contains(&format!("{}, {}", info.name, info.backend))
        };
        let adapter = adapters
            .iter()
            .find(|adapter| is_active(adapter.get_info()))
            .unwrap();
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Self {
            device,
            queue,
            is_software: adapter.get_info().device_type == wgpu::DeviceType::Cpu,
        }
    }

    pub fn round_trip(&self, video: Video) -> Contender {
        let (device, queue) = (self.device.clone(), self.queue.clone());
        let frame = video.buffer().into_mapped_buffer_readable().unwrap();
        let mut result = vec![0; frame.len()];
        let (from, to) = (BufferUsages::COPY_SRC, BufferUsages::COPY_DST);
        let usages = [
            BufferUsages::MAP_WRITE | from,
            BufferUsages::STORAGE | to,
            BufferUsages::STORAGE | from,
            BufferUsages::MAP_READ | to,
        ];
        let [upload, input, output, download] = usages.map(|usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: frame.len() as u64,
                usage,
                mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
            })
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source: wgpu::ShaderSource::Wgsl(SHADER.into()),
            }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[(0, &input), (1, &output)].map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            }),
        });

        per_frame(move |_| {
            upload
                .get_mapped_range_mut(..)
                .unwrap()
                .copy_from_slice(&frame);
            upload.unmap();
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&upload, 0, &input, 0, None);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(frame.len().div_ceil(BYTES_PER_WORKGROUP) as u32, 1, 1);
            drop(pass);
            encoder.copy_buffer_to_buffer(&output, 0, &download, 0, None);
            encoder.map_buffer_on_submit(&upload, MapMode::Write, .., Result::unwrap);
            encoder.map_buffer_on_submit(&download, MapMode::Read, .., Result::unwrap);
            queue.submit([encoder.finish()]);
            device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
            result.copy_from_slice(&download.get_mapped_range(..).unwrap());
            download.unmap();
            assert_eq!(result.last(), frame.last());
        })
    }
}
