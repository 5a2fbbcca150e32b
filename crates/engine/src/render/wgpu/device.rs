//! A device with its pipelines, and the net that turns its faults into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use wgpu::ErrorFilter;

use super::error::GpuError;
use super::pipelines::Pipelines;

pub struct Device {
    pub wgpu: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pipelines: Pipelines,
    /// Why the device can no longer be used.
    lost: Arc<OnceLock<String>>,
}

impl Device {
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self, GpuError> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("screenwarp"),
            // The default limits are too low for 4K RGB and for 8K.
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let request = || pollster::block_on(adapter.request_device(&descriptor));
        let (wgpu, queue) = without_panic(request)?.map_err(GpuError::failed)?;

        let lost = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (lost.clone(), lost.clone());
        wgpu.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| format!("the device was lost ({reason:?}) {message}"));
        });
        // Without a handler, wgpu panics.
        wgpu.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| error.to_string());
        }));

        let pipelines = scoped(&wgpu, || Ok(Pipelines::new(&wgpu)))?;
        Ok(Self {
            wgpu,
            queue,
            pipelines,
            lost,
        })
    }

    /// No lock is held while it compiles, so other elements carry on.
    pub fn pipeline(&self, text: String, views: usize) -> Result<wgpu::ComputePipeline, GpuError> {
        if let Some(pipeline) = self.pipelines.get(&text) {
            return Ok(pipeline);
        }
        let compile = || Ok(self.pipelines.compile(&self.wgpu, &text, views));
        let pipeline = scoped(&self.wgpu, compile)?;
        self.pipelines.insert(text, pipeline.clone());
        Ok(pipeline)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    /// Runs `work`, and reports whatever went wrong on the device meanwhile.
    pub fn guarded(&self, work: impl FnOnce() -> Result<(), GpuError>) -> Result<(), GpuError> {
        let result = scoped(&self.wgpu, work);
        if result.is_err() {
            // A loss is only announced from a poll. The error at hand stands if there is none.
            let _ = without_panic(|| self.wgpu.poll(wgpu::PollType::Poll));
        }
        match self.lost.get() {
            Some(cause) => Err(GpuError::failed(cause.trim())),
            None => result,
        }
    }
}

fn scoped<T>(
    device: &wgpu::Device,
    work: impl FnOnce() -> Result<T, GpuError>,
) -> Result<T, GpuError> {
    let filters = [
        ErrorFilter::Validation,
        ErrorFilter::Internal,
        ErrorFilter::OutOfMemory,
    ];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let result = without_panic(work);
    let mut first_error = None;
    for scope in scopes.into_iter().rev() {
        first_error = first_error.or(pollster::block_on(scope.pop()));
    }
    first_error.map_or(result?, |error| Err(GpuError::failed(error)))
}

/// wgpu panics on some faults of the driver, such as a device lost during a poll.
fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, GpuError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| GpuError::failed("the driver gave up"))
}
