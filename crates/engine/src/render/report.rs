//! What `backend=auto` makes of this machine, for `screenwarp devices`.

use std::sync::Arc;
use std::time::Instant;

use super::calibration::{Calibration, Outcome, Rules};
use super::options::{ActiveBackend, BackendOptions};
use super::selector::{MARGIN, Selector, Side, Times};
use crate::params::table::Params;
use crate::picture::format::FORMATS;
use crate::picture::image::Image;
use crate::picture::layout::{Layout, Picture};
use crate::render::cpu::Cpu;
use crate::warp::assets::Assets;
use crate::warp::plan::Plan;

/// What would warp a plain swirl in 1080p I420, and why. It waits for the calibration.
pub fn choice_and_reason() -> (ActiveBackend, String) {
    let picture = Picture::plain(&FORMATS[0], [1920, 1080]);
    let params = Params {
        rotation: 3.0,
        ..Params::default()
    };
    let calibration = Calibration {
        options: BackendOptions::default(),
        rules: Rules::default(),
        plan: Plan::still(picture, params, &Assets::default()),
        layout: Layout::whole(picture),
        sources: 1,
    };
    let mut cpu = Cpu::new(
        calibration.options.instruction_set,
        calibration.options.n_threads,
    );
    let on_cpu = ActiveBackend::Cpu(cpu.instruction_set());
    let (gpu, gpu_seconds) = match calibration.run(None, &Arc::default()) {
        Outcome::Timed(gpu, seconds) => (gpu, seconds),
        Outcome::NoAdapter => return (on_cpu, "no GPU adapter was found".into()),
        Outcome::Software => {
            return (
                on_cpu,
                "the only adapters are software, which is slower than the CPU path".into(),
            );
        }
        Outcome::Faulty(error) => return (on_cpu, format!("of a fault. {error}")),
    };

    let [source, mut target] = [(); 2].map(|()| Image::zeroed(calibration.layout.clone()));
    let (mut selector, changed_pixels) = (Selector::default(), calibration.plan.changed_pixels());
    let cpu_seconds = loop {
        let start = Instant::now();
        if let Err(error) = cpu.render(
            &calibration.plan,
            &[source.frame()],
            &mut target.frame_mut(),
        ) {
            return (on_cpu, format!("of a fault. {error}"));
        }
        selector.record(start.elapsed().as_secs_f64(), changed_pixels, MARGIN);
        if let Some(seconds) = selector.wants_calibration() {
            break seconds;
        }
    };
    selector.decide(
        Times {
            cpu: cpu_seconds,
            gpu: gpu_seconds,
            changed_pixels,
        },
        MARGIN,
    );
    let [gpu_ms, cpu_ms] = [gpu_seconds, cpu_seconds].map(|seconds| 1e3 * seconds);
    let reason = format!(
        "the GPU draws the right pixels, and takes {gpu_ms:.1} ms for a 1080p swirl against the \
         CPU's {cpu_ms:.1}; other sizes and settings are timed as they play"
    );
    match selector.winner() {
        Side::Gpu => (ActiveBackend::Gpu(gpu.adapter.name()), reason),
        Side::Cpu => (on_cpu, reason),
    }
}
