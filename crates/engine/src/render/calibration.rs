//! Finds a GPU, and learns whether it draws a plan right and how fast. All of it may take seconds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::options::{BackendError, BackendOptions};
use super::selector::MARGIN;
use super::self_test;
use crate::picture::image::Image;
use crate::picture::layout::Layout;
use crate::render::wgpu::{Gpu, GpuError};
use crate::warp::plan::Plan;

/// The first makes the resources, and wakes the GPU up.
const FRAMES_TIMED: usize = 4;

/// Tests change these, to let a software adapter stand in for any kind of hardware.
#[derive(Clone, Copy)]
pub struct Rules {
    pub takes_software: bool,
    pub margin: f64,
    #[cfg(test)]
    pub tamper: fn(String) -> String,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            takes_software: false,
            margin: MARGIN,
            #[cfg(test)]
            tamper: |text| text,
        }
    }
}

pub struct Calibration {
    pub options: BackendOptions,
    pub rules: Rules,
    pub plan: Plan,
    pub layout: Layout,
    pub sources: usize,
}

pub enum Outcome {
    /// Seconds for a frame, or infinity if the GPU cannot do it.
    Timed(Box<Gpu>, f64),
    NoAdapter,
    Software,
    Faulty(BackendError),
}

impl Calibration {
    /// `gpu` is the one from an earlier calibration. With `cancelled` set, the time is of no use.
    pub fn run(&self, gpu: Option<Gpu>, cancelled: &Arc<AtomicBool>) -> Outcome {
        let Ok(adapter) = self.options.find_adapter() else {
            return Outcome::NoAdapter;
        };
        if !adapter.is_hardware() && !self.rules.takes_software {
            return Outcome::Software;
        }
        let gpu = gpu.map_or_else(|| Gpu::open(adapter), Ok);
        let outcome = gpu.and_then(|mut gpu| {
            #[cfg(test)]
            {
                gpu.tamper = self.rules.tamper;
            }
            gpu.interrupt = cancelled.clone();
            let seconds = match self.time(&mut gpu, cancelled) {
                Err(error @ GpuError::Failed(_)) => return Err(error),
                result => result.unwrap_or(f64::INFINITY),
            };
            gpu.interrupt = Arc::default();
            Ok(Outcome::Timed(Box::new(gpu), seconds))
        });
        outcome.unwrap_or_else(|error| Outcome::Faulty(BackendError::Gpu(adapter.name(), error)))
    }

    fn time(&self, gpu: &mut Gpu, cancelled: &AtomicBool) -> Result<f64, GpuError> {
        let mut least = f64::INFINITY;
        if cancelled.load(Ordering::Relaxed) || !self_test::check(gpu, &self.plan, self.sources)? {
            return Ok(least);
        }
        let [source, mut target] = [(); 2].map(|()| Image::zeroed(self.layout.clone()));
        let sources = vec![source.frame(); self.sources];
        for _ in (0..FRAMES_TIMED).take_while(|_| !cancelled.load(Ordering::Relaxed)) {
            let start = Instant::now();
            gpu.render(&self.plan, &sources, &mut target.frame_mut())?;
            least = least.min(start.elapsed().as_secs_f64());
        }
        Ok(least)
    }
}
