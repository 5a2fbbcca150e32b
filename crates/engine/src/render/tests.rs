//! The self-test that a GPU must pass, and `backend=auto` with the software adapter standing in for
//! hardware.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::calibration::Rules;
use super::options::{ActiveBackend, BackendError, BackendOptions};
use super::renderer::Renderer;
use super::self_test;
use crate::params::choices::Warp;
use crate::params::choices::{Backend, Enumeration, Mode};
use crate::params::choices::{Edge, Interpolation};
use crate::params::table::Params;
use crate::picture::format::{FORMATS, Format};
use crate::picture::image::Image;
use crate::picture::layout::{Layout, Picture};
use crate::render::wgpu::{Gpu, GpuError};
use crate::warp::assets::Assets;
use crate::warp::plan::Plan;
use crate::warp::program::Program;

/// Tests share the process's device, and some destroy it.
fn device_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn a_working_gpu_passes_the_self_test_in_every_format_and_with_every_warp() {
    let _lock = device_lock();
    let mut gpu = Gpu::open(BackendOptions::default().find_adapter().unwrap()).unwrap();
    let mut warps = Warp::all().filter_map(Warp::formula);
    for (index, format) in FORMATS.iter().enumerate() {
        let params = Params {
            interpolation: Interpolation::from_index(index % 3).unwrap(),
            edge: Edge::from_index(index % 4).unwrap(),
            antialias: index % 5 < 2,
            rotation: 1.0,
            mode: Mode::from_index(index % 7).unwrap(),
            noise: 0.02,
            streak: f64::from(index % 7 < 2),
            ..Params::default()
        };
        let assets = Assets {
            program: warps
                .next()
                .map(|formula| Program::new([&**formula]).into()),
            ..Assets::default()
        };
        let plan = Plan::still(Picture::plain(format, [8, 8]), params, &assets);
        let decision = self_test::check(&mut gpu, &plan, 1);
        assert!(
            matches!(decision, Ok(true)),
            "{}: {decision:?}",
            format.name
        );
    }
}

fn fast_gpu() -> Rules {
    Rules {
        takes_software: true,
        margin: f64::INFINITY,
        ..Rules::default()
    }
}

/// A renderer, and what a host would see of it.
struct Host {
    renderer: Renderer,
    picture: Picture,
    mode: Mode,
    assets: Assets,
    active: ActiveBackend,
    /// How often `active` has changed.
    changes: usize,
    warnings: Vec<String>,
    _lock: MutexGuard<'static, ()>,
}

fn options(backend: Backend) -> BackendOptions {
    BackendOptions {
        backend,
        ..BackendOptions::default()
    }
}

fn small() -> Picture {
    Picture::plain(Format::by_name("GRAY8").unwrap(), [16, 16])
}

impl Host {
    fn new(backend: Backend, rules: Rules) -> Self {
        let lock = device_lock();
        let mut renderer = Renderer::new(&options(backend)).unwrap();
        renderer.set_rules(rules);
        Self {
            active: renderer.active(),
            renderer,
            picture: small(),
            mode: Mode::Spiral,
            assets: Assets::default(),
            changes: 0,
            warnings: Vec::new(),
            _lock: lock,
        }
    }

    fn frame(&mut self) -> Result<Vec<u32>, BackendError> {
        let params = Params {
            rotation: 2.0,
            mode: self.mode,
            ..Params::default()
        };
        let plan = Plan::still(self.picture, params, &self.assets);
        let layout = Layout::whole(self.picture);
        let source = Image::from_fn(layout.clone(), |_, x, y| (16 * y + x.min(15)) as u32);
        let mut target = Image::zeroed(layout);
        let warn = &mut |error: BackendError| self.warnings.push(error.to_string());
        (self.renderer).render(&plan, &[source.frame()], &mut target.frame_mut(), warn)?;
        let before = std::mem::replace(&mut self.active, self.renderer.active());
        self.changes += usize::from(before != self.active);
        Ok(target.codes().collect())
    }

    /// Plays until a calibration has begun and ended, and checks that all frames are alike.
    fn settle(&mut self) {
        let (first, start) = (self.frame().unwrap(), Instant::now());
        for awaited in [true, false] {
            while self.renderer.is_calibrating() != awaited {
                assert!(start.elapsed() < Duration::from_secs(60));
                assert_alike(&first, &self.frame().unwrap());
            }
        }
        (0..20).for_each(|_| assert_alike(&first, &self.frame().unwrap()));
    }

    /// The back end's kind, and how often it has changed.
    fn state(&self) -> (&str, usize) {
        let is_gpu = matches!(self.active, ActiveBackend::Gpu(_));
        (if is_gpu { "gpu" } else { "cpu" }, self.changes)
    }

    fn expect_one_warning(&self, cause: &str) {
        let warnings = &self.warnings[..];
        assert!(
            matches!(warnings, [only] if only.contains(cause)),
            "{warnings:?}"
        );
    }
}

fn assert_alike(first: &[u32], second: &[u32]) {
    assert!(first.iter().zip(second).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn a_good_gpu_takes_over_and_keeps_its_place_through_a_new_shape() {
    let mut host = Host::new(Backend::Auto, fast_gpu());
    assert_eq!(host.state(), ("cpu", 0));
    host.settle();
    assert_eq!(host.state(), ("gpu", 1));
    host.mode = Mode::Twist;
    host.settle();
    assert_eq!(host.state(), ("gpu", 1));
    assert!(host.warnings.is_empty());
}

#[test]
fn a_software_adapter_and_a_slow_gpu_are_passed_over_in_silence() {
    let software = Rules {
        takes_software: false,
        ..fast_gpu()
    };
    let slow = Rules {
        margin: 0.0,
        ..fast_gpu()
    };
    let has_hardware = super::wgpu::adapters()
        .iter()
        .any(|adapter| adapter.is_hardware());
    for rules in [software, slow].into_iter().skip(has_hardware.into()) {
        let mut host = Host::new(Backend::Auto, rules);
        host.settle();
        assert_eq!(host.state(), ("cpu", 0));
        assert!(host.warnings.is_empty());
    }
}

#[test]
fn a_gpu_that_draws_wrong_or_cannot_compile_is_one_warning() {
    let shifts: fn(String) -> String =
        |text| text.replace("return unmoved +", "return unmoved + 0.5 +");
    for (tamper, cause) in [
        (shifts, "test picture wrong"),
        (
            |text| {
                text.replace(
                    "+ trace.offset *",
                    "+ (trace.offset + vec2f(0.125 / 3840, 0)) *",
                )
            },
            "4K",
        ),
        (
            |text| {
                text.replace(
                    "+ trace.offset *",
                    "+ (trace.offset + vec2f(0, 0.125 / 2160)) *",
                )
            },
            "4K",
        ),
        (|text| text + "!", "cannot warp"),
    ] {
        let mut host = Host::new(
            Backend::Auto,
            Rules {
                tamper,
                ..fast_gpu()
            },
        );
        host.settle();
        assert_eq!(host.state(), ("cpu", 0));
        host.expect_one_warning(cause);
    }
}

#[test]
fn frames_flow_while_a_shader_compiles() {
    static COMPILER: Mutex<()> = Mutex::new(());
    let tamper = |text| COMPILER.lock().map(|_| text).unwrap();
    let mut host = Host::new(
        Backend::Auto,
        Rules {
            tamper,
            ..fast_gpu()
        },
    );
    let stuck = COMPILER.lock().unwrap();
    for backend in [Backend::Auto, Backend::Cpu, Backend::Auto] {
        host.renderer.update(&options(backend)).unwrap();
        assert!((0..2000).all(|_| host.frame().is_ok()));
        assert!(host.renderer.is_calibrating());
    }
    drop(stuck);
    host.settle();
    assert_eq!(host.state().0, "gpu");
}

#[test]
fn neither_a_stop_nor_an_interrupted_frame_waits_for_a_shader_to_compile() {
    static COMPILER: Mutex<()> = Mutex::new(());
    let tamper: fn(String) -> String = |text| COMPILER.lock().map(|_| text).unwrap();
    let mut host = Host::new(
        Backend::Auto,
        Rules {
            tamper,
            ..fast_gpu()
        },
    );
    let stuck = COMPILER.lock().unwrap();
    while !host.renderer.is_calibrating() {
        host.frame().unwrap();
    }
    host.renderer = Renderer::new(&options(Backend::Cpu)).unwrap();

    let mut gpu = Gpu::open(BackendOptions::default().find_adapter().unwrap()).unwrap();
    (gpu.tamper, gpu.interrupt) = (tamper, Arc::new(true.into()));
    let plan = Plan::black(small());
    assert!(matches!(
        self_test::check(&mut gpu, &plan, 1),
        Err(GpuError::Interrupted)
    ));
    drop(stuck);
    gpu.interrupt = Arc::default();
    assert!(matches!(self_test::check(&mut gpu, &plan, 1), Ok(true)));
}

#[test]
fn a_formula_that_is_too_costly_to_compile_stays_on_the_cpu_in_silence() {
    let steps = "let a = acos(tanh(acos(tanh(a))));".repeat(240);
    let formula = format!("let a = vec3f(p, 0.3); {steps} p + 0.1 * a.xy * a.z");
    let mut host = Host::new(Backend::Auto, fast_gpu());
    host.assets.program = Some(Program::new([&formula.parse().unwrap()]).into());
    host.settle();
    assert_eq!((host.state(), host.warnings.len()), (("cpu", 0), 0));
    host.renderer.update(&options(Backend::Gpu)).unwrap();
    assert!(
        host.frame()
            .unwrap_err()
            .to_string()
            .contains("too long to compile")
    );
}

#[test]
fn frames_beyond_the_gpus_limits_go_to_the_cpu_in_silence() {
    let mut host = Host::new(Backend::Auto, fast_gpu());
    host.settle();
    host.picture = Picture::plain(Format::by_name("RGB").unwrap(), [32764, 1]);
    host.settle();
    assert_eq!(host.state(), ("cpu", 2));
    host.picture = small();
    host.settle();
    assert_eq!(host.state(), ("gpu", 3));
    assert!(host.warnings.is_empty());
}

#[test]
fn with_auto_a_lost_device_is_one_warning_and_no_frame_is_lost() {
    let mut host = Host::new(Backend::Auto, fast_gpu());
    host.settle();
    let before = host.frame().unwrap();
    host.renderer.destroy_device();
    (0..10).for_each(|_| assert_alike(&before, &host.frame().unwrap()));
    assert_eq!(host.state(), ("cpu", 2));
    host.expect_one_warning("lost");
}

#[test]
fn with_gpu_a_lost_device_is_an_error() {
    let mut host = Host::new(Backend::Gpu, Rules::default());
    assert!(host.frame().is_ok());
    host.renderer.destroy_device();
    for _ in 0..2 {
        assert!(host.frame().unwrap_err().to_string().contains("lost"));
    }
    assert!(host.warnings.is_empty());
}
