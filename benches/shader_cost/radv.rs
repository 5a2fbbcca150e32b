//! Compiles WGSL for a Radeon RX 6800 that is not there. wgpu cannot open such a device.

use std::fmt;

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use screenwarp_engine::shader::texels::{
    FLOATS_BINDING, MAX_VIEWS, UNIFORMS_BINDING, input_binding, output_binding,
};

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub instructions: u64,
    branches: u64,
    registers: u64,
    /// Registers, and bytes of scratch memory.
    pub spills: u64,
}

impl Statistics {
    pub fn max(self, other: Self) -> Self {
        Self {
            instructions: self.instructions.max(other.instructions),
            branches: self.branches.max(other.branches),
            registers: self.registers.max(other.registers),
            spills: self.spills.max(other.spills),
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            instructions,
            branches,
            registers,
            spills,
        } = self;
        write!(
            formatter,
            "{instructions} instructions, {branches} branches, {registers} vector registers, {spills} spills"
        )
    }
}

/// Its Vulkan objects last until the process ends.
pub struct Compiler {
    pub name: String,
    _library: ash::Entry,
    device: ash::Device,
    executables: executables::Device,
}

impl Compiler {
    /// To be called before any other thread exists.
    pub fn open() -> Option<Self> {
        // SAFETY: no other thread reads the environment, and each call gets live handles.
        unsafe {
            std::env::set_var("RADV_FORCE_FAMILY", "navi21");
            std::env::set_var("MESA_SHADER_CACHE_DISABLE", "true");
            let library = ash::Entry::load().ok()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = library.create_instance(&info, None).ok()?;
            let name = |&card: &_| {
                let properties = instance.get_physical_device_properties(card);
                properties
                    .device_name_as_c_str()
                    .unwrap()
                    .to_string_lossy()
                    .into_owned()
            };
            let mut cards = instance.enumerate_physical_devices().ok()?.into_iter();
            let card = cards.find(|card| name(card).contains("NAVI21"))?;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [executables::NAME.as_ptr()];
            let mut reports = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut reports);
            let device = instance.create_device(card, &info, None).unwrap();
            Some(Self {
                name: name(&card),
                _library: library,
                executables: executables::Device::new(&instance, &device),
                device,
            })
        }
    }

    pub fn compile(&self, wgsl: &str, views: usize) -> Statistics {
        let code = spirv(wgsl);
        // SAFETY: each call gets live handles, and the layout has all that the shader binds.
        unsafe {
            let module = vk::ShaderModuleCreateInfo::default().code(&code);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&module, None).unwrap())
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
                .stage(stage)
                .layout(self.layout(views));
            let pipelines =
                self.device
                    .create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let executable =
                vk::PipelineExecutableInfoKHR::default().pipeline(pipelines.unwrap()[0]);
            let report = self
                .executables
                .get_pipeline_executable_statistics(&executable)
                .unwrap();
            let figure = |name| {
                report
                    .iter()
                    .find(|line| line.name_as_c_str() == Ok(name))
                    .unwrap()
                    .value
                    .u64
            };
            Statistics {
                instructions: figure(c"Instructions"),
                branches: figure(c"Branches"),
                registers: figure(c"VGPRs"),
                spills: figure(c"Spilled SGPRs")
                    + figure(c"Spilled VGPRs")
                    + figure(c"Scratch size"),
            }
        }
    }

    fn layout(&self, views: usize) -> vk::PipelineLayout {
        let binding = |number, kind| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let mut grid = vec![binding(
            UNIFORMS_BINDING,
            vk::DescriptorType::UNIFORM_BUFFER,
        )];
        let textures = (0..MAX_VIEWS).map(input_binding).chain([FLOATS_BINDING]);
        grid.extend(textures.map(|number| binding(number, vk::DescriptorType::SAMPLED_IMAGE)));
        let outputs = (0..views).map(output_binding);
        grid.extend(outputs.map(|number| binding(number, vk::DescriptorType::STORAGE_BUFFER)));
        // SAFETY: the device is live, and the descriptions are whole.
        unsafe {
            let sets = [
                grid,
                [0, 1]
                    .map(|number| binding(number, vk::DescriptorType::SAMPLED_IMAGE))
                    .into(),
            ]
            .map(|bindings| {
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
                self.device
                    .create_descriptor_set_layout(&info, None)
                    .unwrap()
            });
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            self.device.create_pipeline_layout(&info, None).unwrap()
        }
    }
}

/// As wgpu translates it for a GPU that checks the bounds of buffers and textures itself.
fn spirv(wgsl: &str) -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .unwrap();
    let options = spv::Options {
        lang_version: (1, 3),
        fake_missing_bindings: true,
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            ..Default::default()
        },
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).unwrap()
}
