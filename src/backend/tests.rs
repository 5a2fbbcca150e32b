//! The self-test that a GPU must pass.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::options::BackendOptions;
use super::self_test;
use crate::gpu::Gpu;
use crate::picture::format::FORMATS;
use crate::picture::layout::Picture;
use crate::time::dials::Dials;
use crate::warp::look::{Edge, Filter, Interpolation, Look};
use crate::warp::named::Warp;
use crate::warp::plan::Plan;
use crate::warp::program::Program;

/// Tests share the process's device, and some destroy it.
pub fn device_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn a_sound_gpu_passes_the_self_test_in_every_format_and_with_every_warp() {
    let _lock = device_lock();
    let mut gpu = Gpu::open(BackendOptions::default().find_adapter().unwrap()).unwrap();
    let mut warps = Warp::ALL.iter().filter_map(|(warp, ..)| warp.formula());
    for (index, format) in FORMATS.iter().enumerate() {
        let filter = Filter {
            interpolation: [
                Interpolation::Nearest,
                Interpolation::Bilinear,
                Interpolation::Bicubic,
            ][index % 3],
            edge: [Edge::Clamp, Edge::Mirror, Edge::Wrap, Edge::Color][index % 4],
            antialias: index % 5 < 2,
            blurs: index % 7 < 2,
        };
        let (picture, look) = (
            Picture::plain(format, [8, 8]),
            Look {
                filter,
                program: warps.next().map(|formula| Program::new([formula]).into()),
                ..Look::default()
            },
        );
        let dials = Dials {
            rotation: 1.0,
            noise: 0.02,
            streak: f64::from(filter.blurs),
            ..Dials::default()
        };
        let plan = Plan::still(picture, &look, dials);
        let decision = self_test::check(&mut gpu, &plan, 1);
        assert!(
            matches!(decision, Ok(true)),
            "{}: {decision:?}",
            format.name
        );
    }
}
