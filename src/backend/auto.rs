//! `backend=auto`: the CPU does the frames while a GPU is on trial in the background, and the
//! referee says which side goes on. No frame waits for a driver to load or a shader to compile.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use super::choice::{BackendError, Choice, Warn};
use super::referee::{Referee, Side, Times};
use super::trial::{Outcome, Rules, Trial};
use crate::cpu::{Cpu, OutOfMemory};
use crate::gpu::{Adapter, Gpu, GpuError};
use crate::picture::frame::{Frame, FrameMut};
use crate::shader::shape::Shape;
use crate::warp::plan::Plan;

#[derive(Default)]
pub struct Auto {
    pub(super) rules: Rules,
    /// What the referee's times are for.
    workload: Option<Workload>,
    referee: Referee,
    /// A trial borrows it.
    pub(super) gpu: Option<Gpu>,
    adapter: Option<&'static Adapter>,
    pub(super) trial: Option<RunningTrial>,
    /// There is no GPU, or none that works.
    has_given_up: bool,
}

struct Workload {
    choice: Choice,
    shape: Shape,
    size: [usize; 2],
    /// Whether a frame of that size is beyond the GPU's limits.
    is_too_large: bool,
}

pub struct RunningTrial {
    thread: JoinHandle<Outcome>,
    /// Set once its time is no longer wanted.
    hurry: Arc<AtomicBool>,
    /// Whether the user has since asked for another back end or adapter.
    is_void: bool,
    /// All but the GPU's.
    times: Times,
}

impl Workload {
    /// A crop whose size changes a little is the same work.
    fn includes(&self, choice: &Choice, shape: &Shape, size: [usize; 2]) -> bool {
        let growth = (size[0] * size[1]) as f64 / (self.size[0] * self.size[1]) as f64;
        let is_alike = match self.is_too_large {
            true => size == self.size,
            false => (0.7..1.4).contains(&growth),
        };
        is_alike && self.choice == *choice && self.shape == *shape
    }
}

impl Auto {
    /// The GPU, if it won the last trial. It stays chosen while the CPU stands in during the next.
    pub fn chosen_adapter(&self) -> Option<&'static Adapter> {
        self.adapter.filter(|_| self.referee.winner() == Side::Gpu)
    }

    /// Forgets all that it has found out, without waiting for a trial.
    pub fn start_over(&mut self) {
        self.forget_workload();
        if let Some(trial) = &mut self.trial {
            trial.is_void = true;
        }
        (self.gpu, self.adapter, self.has_given_up) = (None, None, false);
        self.referee = Referee::default();
    }

    pub fn render(
        &mut self,
        choice: &Choice,
        cpu: &mut Cpu,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
        warn: Warn,
    ) -> Result<(), OutOfMemory> {
        if self.has_given_up {
            return cpu.render(plan, sources, target);
        }
        self.follow_workload(choice, plan, target.layout.grids[0].size);
        self.hear_trial(warn);

        let mut start = Instant::now();
        if !self.render_on_gpu(plan, sources, target, warn) {
            start = Instant::now();
            cpu.render(plan, sources, target)?;
        }
        let (seconds, changed_pixels) = (start.elapsed().as_secs_f64(), plan.changed_pixels());
        self.referee
            .record(seconds, changed_pixels, self.rules.margin);

        if let Some(cpu) = self
            .referee
            .wants_trial()
            .filter(|_| self.trial.is_none() && !self.has_given_up)
        {
            let trial = Trial {
                choice: choice.clone(),
                rules: self.rules,
                plan: plan.clone(),
                layout: target.layout.clone(),
                sources: sources.len(),
            };
            self.begin(
                trial,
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
            .filter(|_| self.referee.whose_turn() == Side::Gpu)
        else {
            return false;
        };
        let name = gpu.adapter.name();
        match gpu.render(plan, sources, target) {
            Ok(()) => return true,
            Err(GpuError::TooLarge { .. }) => self.forget_workload(),
            Err(error) => self.give_up(BackendError::Gpu(name, error), warn),
        }
        false
    }

    fn follow_workload(&mut self, choice: &Choice, plan: &Plan, size: [usize; 2]) {
        let shape = Shape::of(plan);
        if !(self.workload.as_ref()).is_some_and(|known| known.includes(choice, &shape, size)) {
            self.forget_workload();
            let choice = choice.clone();
            self.workload = Some(Workload {
                choice,
                shape,
                size,
                is_too_large: false,
            });
        }
    }

    fn forget_workload(&mut self) {
        self.workload = None;
        self.referee.forget();
        if let Some(trial) = &self.trial {
            trial.hurry.store(true, Ordering::Relaxed);
        }
    }

    fn begin(&mut self, trial: Trial, times: Times) {
        let hurry = Arc::new(AtomicBool::new(false));
        let (gpu, its_hurry) = (self.gpu.take(), hurry.clone());
        let builder = thread::Builder::new().name("screenwarp-try".into());
        match builder.spawn(move || trial.run(gpu, &its_hurry)) {
            Ok(thread) => {
                self.trial = Some(RunningTrial {
                    thread,
                    hurry,
                    is_void: false,
                    times,
                })
            }
            Err(_) => (self.has_given_up, self.adapter) = (true, None),
        }
    }

    fn hear_trial(&mut self, warn: Warn) {
        let Some(trial) = self.trial.take_if(|trial| trial.thread.is_finished()) else {
            return;
        };
        match trial.thread.join() {
            _ if trial.is_void => {}
            Ok(Outcome::Timed(gpu, seconds)) => {
                (self.adapter, self.gpu) = (Some(gpu.adapter), Some(*gpu));
                if let Some(workload) = self
                    .workload
                    .as_mut()
                    .filter(|_| !trial.hurry.load(Ordering::Relaxed))
                {
                    workload.is_too_large = seconds.is_infinite();
                    self.referee.decide(
                        Times {
                            gpu: seconds,
                            ..trial.times
                        },
                        self.rules.margin,
                    );
                }
            }
            Ok(Outcome::Faulty(error)) => self.give_up(error, warn),
            Ok(Outcome::NoAdapter | Outcome::Software) | Err(_) => {
                (self.has_given_up, self.adapter) = (true, None);
            }
        }
    }

    fn give_up(&mut self, error: BackendError, warn: Warn) {
        (self.gpu, self.adapter, self.has_given_up) = (None, None, true);
        warn(error);
    }
}

impl Drop for Auto {
    /// A process that exits while a thread is inside a driver may crash.
    fn drop(&mut self) {
        self.forget_workload();
        drop(self.trial.take().map(|trial| trial.thread.join()));
    }
}
