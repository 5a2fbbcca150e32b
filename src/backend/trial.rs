//! Finds a GPU, and learns whether it draws a plan right and how fast. All of it may take seconds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::choice::{BackendError, Choice};
use super::probe;
use super::referee::MARGIN;
use crate::gpu::{Gpu, GpuError};
use crate::picture::image::Image;
use crate::picture::layout::Layout;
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

pub struct Trial {
    pub choice: Choice,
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

impl Trial {
    /// `gpu` is the one from an earlier trial. With `hurry` set, the time is of no use.
    pub fn run(&self, gpu: Option<Gpu>, hurry: &AtomicBool) -> Outcome {
        let Ok(adapter) = self.choice.find_adapter() else {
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
            let seconds = match self.time(&mut gpu, hurry) {
                Err(GpuError::TooLarge { .. }) => f64::INFINITY,
                result => result?,
            };
            Ok(Outcome::Timed(Box::new(gpu), seconds))
        });
        outcome.unwrap_or_else(|error| Outcome::Faulty(BackendError::Gpu(adapter.name(), error)))
    }

    fn time(&self, gpu: &mut Gpu, hurry: &AtomicBool) -> Result<f64, GpuError> {
        let mut least = f64::INFINITY;
        if hurry.load(Ordering::Relaxed) || !probe::check(gpu, &self.plan, self.sources)? {
            return Ok(least);
        }
        let [source, mut target] = [(); 2].map(|()| Image::zeroed(self.layout.clone()));
        let sources = vec![source.frame(); self.sources];
        for _ in (0..FRAMES_TIMED).take_while(|_| !hurry.load(Ordering::Relaxed)) {
            let start = Instant::now();
            gpu.render(&self.plan, &sources, &mut target.frame_mut())?;
            least = least.min(start.elapsed().as_secs_f64());
        }
        Ok(least)
    }
}
