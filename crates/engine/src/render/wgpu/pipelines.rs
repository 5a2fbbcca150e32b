//! Compiles shaders, and remembers the latest.

use std::collections::VecDeque;
use std::sync::Mutex;

use wgpu::{BindGroupLayout, BindingType, BufferBindingType, ComputePipeline};

use crate::picture::format::MAX_PLANES;
use crate::shader::texels::{
    FLOATS_BINDING, MAX_VIEWS, UNIFORMS_BINDING, input_binding, output_binding,
};

/// Enough to go through every mode with each filter, in a format with two grids.
const CACHE_SIZE: usize = 64;

pub struct Pipelines {
    /// For a shader that writes one view, then of two and so on.
    grid_layouts: [BindGroupLayout; MAX_PLANES],
    pub rasters_layout: BindGroupLayout,
    /// By their text, and last used first.
    recent: Mutex<VecDeque<(String, ComputePipeline)>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Uint,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let output = buffer(BufferBindingType::Storage { read_only: false });
        let grid_layouts = std::array::from_fn(|last| {
            let inputs = (0..MAX_VIEWS).map(|view| (input_binding(view), texture));
            let outputs = (0..=last).map(|view| (output_binding(view), output));
            let others = [
                (UNIFORMS_BINDING, buffer(BufferBindingType::Uniform)),
                (FLOATS_BINDING, texture),
            ];
            layout(device, inputs.chain(outputs).chain(others))
        });
        Self {
            grid_layouts,
            rasters_layout: layout(device, [(0, texture), (1, texture)]),
            recent: Mutex::default(),
        }
    }

    pub fn grid_layout(&self, views: usize) -> &BindGroupLayout {
        &self.grid_layouts[views - 1]
    }

    pub fn get(&self, text: &str) -> Option<ComputePipeline> {
        let mut recent = self.recent.lock().unwrap();
        let index = recent.iter().position(|(known, _)| known == text)?;
        recent.make_contiguous()[..=index].rotate_right(1);
        Some(recent[0].1.clone())
    }

    pub fn insert(&self, text: String, pipeline: ComputePipeline) {
        let mut recent = self.recent.lock().unwrap();
        recent.truncate(CACHE_SIZE - 1);
        recent.push_front((text, pipeline));
    }

    pub fn compile(&self, device: &wgpu::Device, text: &str, views: usize) -> ComputePipeline {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("warp"),
            source: wgpu::ShaderSource::Wgsl(text.into()),
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(self.grid_layout(views)), Some(&self.rasters_layout)],
            ..Default::default()
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("warp"),
            layout: Some(&layout),
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }
}

fn layout(
    device: &wgpu::Device,
    bindings: impl IntoIterator<Item = (u32, BindingType)>,
) -> BindGroupLayout {
    let entries = bindings
        .into_iter()
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &Vec::from_iter(entries),
    })
}
