//! Decides from measured times which side should do the frames. It reads no clock itself.

use arrayvec::ArrayVec;

/// How many times faster the CPU must be to win. Short of that, the GPU leaves it free for others.
pub const MARGIN: f64 = 1.25;

/// Frames whose median is a side's time, so that one hiccup decides nothing.
const FRAMES_MEASURED: usize = 3;

/// Frames that the first decision stands for. Each later one stands twice as long as the last.
const FRAMES_BEFORE_REVIEW: u64 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Cpu,
    Gpu,
}

/// Seconds that each side takes for a frame.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub cpu: f64,
    pub gpu: f64,
    /// The pixels that the timed frame changed. The CPU copies the rest, so its time grows with this.
    pub changed_pixels: f64,
}

#[derive(Debug, Default)]
pub struct Selector {
    /// Seconds of the latest frames, on the side that does them.
    recent: ArrayVec<f64, FRAMES_MEASURED>,
    decision: Option<Times>,
    /// By the last decision, even if that no longer stands.
    winner: Option<Side>,
    /// The winner's time when the decision was revoked, if the work is still the same.
    revoked: Option<f64>,
    frames_since_decision: u64,
    reviews: u32,
}

impl Selector {
    pub fn winner(&self) -> Side {
        self.winner.unwrap_or(Side::Cpu)
    }

    /// The CPU stands in while there is no decision.
    pub fn current_side(&self) -> Side {
        self.decision.map_or(Side::Cpu, |_| self.winner())
    }

    /// The CPU's time, once it is known and only the GPU's is lacking.
    pub fn wants_calibration(&self) -> Option<f64> {
        self.median().filter(|_| self.decision.is_none())
    }

    pub fn decide(&mut self, mut times: Times, mut margin: f64) {
        match (self.revoked.take(), self.winner()) {
            // A GPU that has lost must win outright, so that a close race does not swing to and fro.
            (Some(_), Side::Cpu) => margin /= MARGIN,
            // A calibration's best time can be better than real frames get.
            (Some(seconds), Side::Gpu) => times.gpu = times.gpu.max(seconds),
            (None, _) => {}
        }
        let gpu_wins = times.gpu.is_finite() && times.gpu <= margin * times.cpu;
        self.winner = Some(if gpu_wins { Side::Gpu } else { Side::Cpu });
        self.decision = Some(times);
        self.frames_since_decision = 0;
        self.recent.clear();
    }

    /// The work has changed, and the times so far say nothing about it.
    pub fn forget(&mut self) {
        (self.decision, self.revoked) = (None, None);
        self.recent.clear();
    }

    /// Notes a frame of the side whose turn it was. If the other might now win, the decision is revoked.
    pub fn record(&mut self, seconds: f64, changed_pixels: f64, margin: f64) {
        if self.recent.is_full() {
            self.recent.remove(0);
        }
        self.recent.push(seconds);
        self.frames_since_decision += 1;
        let (Some(times), Some(now)) = (self.decision, self.median()) else {
            return;
        };
        let is_outdated = match self.winner() {
            Side::Cpu => now * margin / MARGIN > times.gpu,
            Side::Gpu => now > margin * times.cpu * changed_pixels / times.changed_pixels,
        };
        if is_outdated && self.frames_since_decision >= FRAMES_BEFORE_REVIEW << self.reviews {
            self.reviews += 1;
            self.forget();
            self.revoked = Some(now);
        }
    }

    fn median(&self) -> Option<f64> {
        let mut times = self.recent.clone().into_inner().ok()?;
        times.sort_unstable_by(f64::total_cmp);
        Some(times[FRAMES_MEASURED / 2])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames at which the winner changes. `times` gives those of a frame.
    fn changes(frames: u32, times: impl Fn(u32) -> Times) -> Vec<(u32, Side)> {
        let mut selector = Selector::default();
        let changes = (0..frames).filter_map(|frame| {
            let (before, times) = (selector.winner(), times(frame));
            let is_gpu = selector.current_side() == Side::Gpu;
            let seconds = if is_gpu { times.gpu } else { times.cpu };
            selector.record(seconds, times.changed_pixels, MARGIN);
            if let Some(cpu) = selector.wants_calibration() {
                selector.decide(Times { cpu, ..times }, MARGIN);
            }
            (selector.winner() != before).then(|| (frame, selector.winner()))
        });
        changes.collect()
    }

    fn times(cpu: f64, gpu: f64) -> Times {
        Times {
            cpu,
            gpu,
            changed_pixels: 1.0,
        }
    }

    #[test]
    fn the_cpu_must_be_clearly_faster_to_keep_the_frames() {
        assert_eq!(changes(1000, |_| times(1.0, 1.2)), [(2, Side::Gpu)]);
        assert_eq!(changes(1000, |_| times(1.0, 1.3)), []);
    }

    #[test]
    fn a_close_race_and_hiccups_change_nothing() {
        let close = |frame| times(1.0, if frame / 50 % 2 == 0 { 1.3 } else { 1.1 });
        assert_eq!(changes(10_000, close), []);
        let hiccups = |frame| times(1.0, if frame % 7 == 6 { 50.0 } else { 0.5 });
        assert_eq!(changes(10_000, hiccups), [(2, Side::Gpu)]);
    }

    #[test]
    fn a_lasting_change_of_load_is_followed() {
        let busy_cpu = |frame| times(if frame < 500 { 1.0 } else { 9.0 }, 2.0);
        assert_eq!(changes(1000, busy_cpu), [(504, Side::Gpu)]);
        let small_radius = |frame| {
            let changed_pixels = if frame < 500 { 1.0 } else { 0.1 };
            Times {
                changed_pixels,
                ..times(changed_pixels, 0.5)
            }
        };
        assert_eq!(
            changes(1000, small_radius),
            [(2, Side::Gpu), (503, Side::Cpu)]
        );
    }

    #[test]
    fn a_gpu_that_is_quick_only_in_calibration_loses() {
        let mut selector = Selector::default();
        for _ in 0..2 * FRAMES_BEFORE_REVIEW {
            let is_gpu = selector.current_side() == Side::Gpu;
            selector.record(if is_gpu { 3.0 } else { 1.0 }, 1.0, MARGIN);
            if let Some(cpu) = selector.wants_calibration() {
                selector.decide(times(cpu, 0.5), MARGIN);
            }
        }
        assert_eq!((selector.reviews, selector.winner()), (1, Side::Cpu));
    }

    #[test]
    fn a_loss_does_not_count_against_other_work() {
        let mut selector = Selector::default();
        selector.decide(times(1.0, 2.0), MARGIN);
        selector.forget();
        selector.decide(times(1.0, 1.2), MARGIN);
        assert_eq!(selector.winner(), Side::Gpu);
    }

    #[test]
    fn a_load_that_swings_for_ever_is_followed_ever_less() {
        let load = |frame| if frame / 40 % 2 == 0 { 1.0 } else { 0.1 };
        let swings = |frame| Times {
            changed_pixels: load(frame),
            ..times(load(frame), 0.5)
        };
        assert!(changes(100_000, swings).len() <= 12);
    }
}
