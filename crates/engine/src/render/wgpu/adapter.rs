//! The adapters of this machine, found once per process.

use std::sync::{Arc, Mutex, Weak};

use once_cell::sync::Lazy;
use wgpu::{Backends, DeviceType};

use super::device::Device;
use super::error::GpuError;
use super::thread::GpuThread;

pub struct Adapter {
    name: String,
    wgpu: wgpu::Adapter,
    info: wgpu::AdapterInfo,
    /// Weak, so that the device closes when the last element stops.
    device: Mutex<Weak<Device>>,
    thread: Mutex<Weak<GpuThread>>,
}

/// Every adapter that runs compute shaders, best first.
///
/// There is one instance for the whole process, because drivers crash when several start at once.
/// It is made on a thread of its own, as that takes over the thread's current GL context.
pub fn adapters() -> &'static [Adapter] {
    static ADAPTERS: Lazy<Vec<Adapter>> = Lazy::new(|| {
        let thread = std::thread::Builder::new().spawn(enumerate).ok();
        thread
            .and_then(|thread| thread.join().ok())
            .unwrap_or_default()
    });
    &ADAPTERS
}

fn enumerate() -> Vec<Adapter> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters: Vec<_> = pollster::block_on(instance.enumerate_adapters(Backends::all()))
        .into_iter()
        .filter(|adapter| {
            let flags = adapter.get_downlevel_capabilities().flags;
            flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        })
        .map(|wgpu| (wgpu.get_info(), wgpu))
        .map(|(info, wgpu)| Adapter {
            name: format!("{}, {}", info.name, info.backend),
            info,
            wgpu,
            device: Mutex::default(),
            thread: Mutex::default(),
        })
        .collect();
    adapters.sort_by_key(|adapter| {
        (
            !adapter.is_hardware(),
            adapter.is_gl(),
            adapter.info.device_type != DeviceType::DiscreteGpu,
        )
    });
    adapters
}

impl Adapter {
    /// The adapter's own name, then the graphics API that it is reached through.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_hardware(&self) -> bool {
        // Mesa's softpipe does not say what it is.
        self.info.device_type != DeviceType::Cpu && !self.info.name.contains("softpipe")
    }

    pub(super) fn is_gl(&self) -> bool {
        self.info.backend == wgpu::Backend::Gl
    }

    /// Through OpenGL, all elements share one thread. wgpu panics if a second thread has to wait
    /// more than a few seconds for the context, as it does while a shader compiles.
    pub(super) fn thread(&self) -> Result<Arc<GpuThread>, GpuError> {
        let mut shared = self.thread.lock().unwrap();
        if let Some(thread) = shared.upgrade().filter(|_| self.is_gl()) {
            return Ok(thread);
        }
        let thread = Arc::new(GpuThread::new()?);
        *shared = Arc::downgrade(&thread);
        Ok(thread)
    }

    /// The device that other elements use, or a new one if there is none or it was lost.
    pub(super) fn shared_device(&self) -> Result<Arc<Device>, GpuError> {
        let mut shared = self.device.lock().unwrap();
        if let Some(device) = shared.upgrade().filter(|device| !device.is_lost()) {
            return Ok(device);
        }
        let device = Arc::new(Device::open(&self.wgpu)?);
        *shared = Arc::downgrade(&device);
        Ok(device)
    }
}
