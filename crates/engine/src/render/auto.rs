//! `backend=auto`: the CPU does the frames while a GPU is being calibrated in the background, and the
//! selector says which side goes on. No frame waits for a driver to load or a shader to compile.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use super::calibration::{Calibration, Outcome, Rules};
use super::options::{BackendError, BackendOptions, Warn};
use super::selector::{Selector, Side, Times};
use crate::picture::frame::{Frame, FrameMut};
use crate::render::cpu::{Cpu, CpuError};
use crate::render::wgpu::{Adapter, Gpu, GpuError};
use crate::shader::key::ShaderKey;
use crate::warp::plan::Plan;

#[derive(Default)]
pub struct Auto {
    pub(super) rules: Rules,
    /// What the selector's times are for.
    workload: Option<Workload>,
    selector: Selector,
    /// A calibration borrows it.
    pub(super) gpu: Option<Gpu>,
    adapter: Option<&'static Adapter>,
    pub(super) calibration: Option<RunningCalibration>,
    /// There is no GPU, or none that works.
    is_cpu_only: bool,
}

struct Workload {
    options: BackendOptions,
    key: ShaderKey,
    size: [usize; 2],
    /// Whether a frame of that size is beyond the GPU's limits.
    is_too_large: bool,
}

pub struct RunningCalibration {
    thread: JoinHandle<Outcome>,
    /// Set once its time is no longer wanted.
    cancelled: Arc<AtomicBool>,
    /// Whether the user has since asked for another back end or adapter.
    is_void: bool,
    /// All but the GPU's.
    times: Times,
}

impl Workload {
    /// A crop whose size changes a little is the same work.
    fn includes(&self, options: &BackendOptions, key: &ShaderKey, size: [usize; 2]) -> bool {
        let growth = (size[0] * size[1]) as f64 / (self.size[0] * self.size[1]) as f64;
        let is_alike = match self.is_too_large {
            true => size == self.size,
            false => (0.7..1.4).contains(&growth),
        };
        is_alike && self.options == *options && self.key == *key
    }
}

impl Auto {
    /// The GPU, if it won the last calibration. It stays chosen while the CPU stands in during the next.
    pub fn chosen_adapter(&self) -> Option<&'static Adapter> {
        self.adapter.filter(|_| self.selector.winner() == Side::Gpu)
    }

    /// Forgets all that it has found out, without waiting for a calibration.
    pub fn start_over(&mut self) {
        self.forget_workload();
        if let Some(calibration) = &mut self.calibration {
            calibration.is_void = true;
        }
        (self.gpu, self.adapter, self.is_cpu_only) = (None, None, false);
        self.selector = Selector::default();
    }

    pub fn render(
        &mut self,
        options: &BackendOptions,
        cpu: &mut Cpu,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
        warn: Warn,
    ) -> Result<(), CpuError> {
        if self.is_cpu_only {
            return cpu.render(plan, sources, target);
        }
        self.follow_workload(options, plan, target.layout.grids[0].size);
        self.finish_calibration(warn);

        let mut start = Instant::now();
        if !self.render_on_gpu(plan, sources, target, warn) {
            start = Instant::now();
            cpu.render(plan, sources, target)?;
        }
        let (seconds, changed_pixels) = (start.elapsed().as_secs_f64(), plan.changed_pixels());
        self.selector
            .record(seconds, changed_pixels, self.rules.margin);

        if let Some(cpu) = self
            .selector
            .wants_calibration()
            .filter(|_| self.calibration.is_none() && !self.is_cpu_only)
        {
            let calibration = Calibration {
                options: options.clone(),
                rules: self.rules,
                plan: plan.clone(),
                layout: target.layout.clone(),
                sources: sources.len(),
            };
            self.begin(
                calibration,
                Times {
                    cpu,
                    gpu: f64::INFINITY,
                    changed_pixels,
                },
            );
        }
        Ok(())
    }

    /// Returns whether the frame is done.
    fn render_on_gpu(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
        warn: Warn,
    ) -> bool {
        let Some(gpu) = self
            .gpu
            .as_mut()
            .filter(|_| self.selector.current_side() == Side::Gpu)
        else {
            return false;
        };
        let name = gpu.adapter.name();
        match gpu.render(plan, sources, target) {
            Ok(()) => return true,
            Err(error @ GpuError::Failed(_)) => self.give_up(BackendError::Gpu(name, error), warn),
            Err(_) => self.forget_workload(),
        }
        false
    }

    fn follow_workload(&mut self, options: &BackendOptions, plan: &Plan, size: [usize; 2]) {
        let key = ShaderKey::of(plan);
        if !(self.workload.as_ref()).is_some_and(|known| known.includes(options, &key, size)) {
            self.forget_workload();
            let options = options.clone();
            self.workload = Some(Workload {
                options,
                key,
                size,
                is_too_large: false,
            });
        }
    }

    fn forget_workload(&mut self) {
        self.workload = None;
        self.selector.forget();
        if let Some(calibration) = &self.calibration {
            calibration.cancelled.store(true, Ordering::Relaxed);
        }
    }

    fn begin(&mut self, calibration: Calibration, times: Times) {
        let cancelled = Arc::new(AtomicBool::new(false));
        let (gpu, its_cancelled) = (self.gpu.take(), cancelled.clone());
        let builder = thread::Builder::new().name("screenwarp-try".into());
        match builder.spawn(move || calibration.run(gpu, &its_cancelled)) {
            Ok(thread) => {
                self.calibration = Some(RunningCalibration {
                    thread,
                    cancelled,
                    is_void: false,
                    times,
                })
            }
            Err(_) => (self.is_cpu_only, self.adapter) = (true, None),
        }
    }

    fn finish_calibration(&mut self, warn: Warn) {
        let Some(calibration) = self
            .calibration
            .take_if(|calibration| calibration.thread.is_finished())
        else {
            return;
        };
        match calibration.thread.join() {
            _ if calibration.is_void => {}
            Ok(Outcome::Timed(gpu, seconds)) => {
                (self.adapter, self.gpu) = (Some(gpu.adapter), Some(*gpu));
                if let Some(workload) = self
                    .workload
                    .as_mut()
                    .filter(|_| !calibration.cancelled.load(Ordering::Relaxed))
                {
                    workload.is_too_large = seconds.is_infinite();
                    self.selector.decide(
                        Times {
                            gpu: seconds,
                            ..calibration.times
                        },
                        self.rules.margin,
                    );
                }
            }
            Ok(Outcome::Faulty(error)) => self.give_up(error, warn),
            Ok(Outcome::NoAdapter | Outcome::Software) | Err(_) => {
                (self.is_cpu_only, self.adapter) = (true, None);
            }
        }
    }

    fn give_up(&mut self, error: BackendError, warn: Warn) {
        (self.gpu, self.adapter, self.is_cpu_only) = (None, None, true);
        warn(error);
    }
}

impl Drop for Auto {
    /// A process that exits while a thread is inside a driver may crash. A cancelled calibration ends soon.
    fn drop(&mut self) {
        self.forget_workload();
        drop(
            self.calibration
                .take()
                .map(|calibration| calibration.thread.join()),
        );
    }
}
