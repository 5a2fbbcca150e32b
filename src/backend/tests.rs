//! Plans that no property makes: sums of several terms, from two sources.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::choice::{Backend, Choice};
use super::probe;
use super::renderer::Renderer;
use crate::gpu::Gpu;
use crate::picture::format::{FORMATS, Format};
use crate::picture::image::Image;
use crate::picture::layout::{Layout, Picture};
use crate::time::dials::Dials;
use crate::time::script::Script;
use crate::warp::look::{Edge, Filter, Interpolation, Look};
use crate::warp::named::Warp;
use crate::warp::plan::{MAX_TERMS, Plan, Term};
use crate::warp::program::Program;

/// Tests share the process's device, and some destroy it.
pub fn device_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn term(picture: &Picture, look: &Look, rotation: f64) -> Term {
    let dials = Dials {
        rotation,
        zoom: 1.2,
        noise: 0.02,
        fade: 0.2,
        ..Dials::default()
    };
    Term::new(picture, look, &Script::still(dials), 0)
}

#[test]
fn a_sum_of_terms_is_the_sum_of_their_pictures() {
    let _turn = device_turn();
    let look = Look::default();
    for (backend, format) in [Backend::Cpu, Backend::Gpu]
        .into_iter()
        .flat_map(|b| ["I420", "YUY2", "P016_LE"].map(|f| (b, f)))
    {
        let picture = Picture::plain(Format::by_name(format).unwrap(), [70, 40]);
        let layout = Layout::whole(picture);
        let images = [3, 7].map(|pitch| {
            Image::from_fn(layout.clone(), |plane, x, y| {
                ((x + plane) * pitch + y * y) as u32 % 256
            })
        });
        let sources = images.each_ref().map(Image::frame);
        let mut renderer = Renderer::new(&Choice {
            backend,
            ..Choice::default()
        })
        .unwrap();
        let mut render = |terms: &[Term], sources: &[_]| {
            let (plan, mut target) = (
                Plan::new(picture, &look, terms.to_vec()),
                Image::zeroed(layout.clone()),
            );
            renderer
                .render(&plan, sources, &mut target.frame_mut(), &mut |error| {
                    panic!("{error}")
                })
                .unwrap();
            Vec::from_iter(target.codes().map(|code| code as f32))
        };
        for count in [2, MAX_TERMS] {
            let mut expected = vec![0.0; images[0].codes().count()];
            let terms = Vec::from_iter((0..count).map(|index| {
                let alone = term(&picture, &look, 1.0 + index as f64);
                let (source, weight) = (index % 2, [0.5, 1.5][index % 2] / count as f32);
                let codes = render(std::slice::from_ref(&alone), &sources[source..=source]);
                expected
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(sum, code)| *sum += weight * code);
                Term {
                    source,
                    weight,
                    ..alone
                }
            }));
            let mut pairs = render(&terms, &sources).into_iter().zip(expected);
            assert!(
                pairs.all(|(found, expected)| (found - expected).abs() <= 1.1),
                "{backend:?} {format}"
            );
        }
    }
}

#[test]
fn a_sound_gpu_passes_the_probe_in_every_format_and_with_every_warp() {
    let _turn = device_turn();
    let mut gpu = Gpu::open(Choice::default().find_adapter().unwrap()).unwrap();
    let mut warps = Warp::ALL.iter().filter_map(|warp| warp.formula());
    for (index, format) in FORMATS.iter().enumerate() {
        let filter = Filter {
            interpolation: [
                Interpolation::Nearest,
                Interpolation::Bilinear,
                Interpolation::Bicubic,
            ][index % 3],
            edge: [Edge::Clamp, Edge::Mirror, Edge::Wrap, Edge::Color][index % 4],
            antialias: index % 5 < 2,
        };
        let (picture, look) = (
            Picture::plain(format, [8, 8]),
            Look {
                filter,
                program: warps.next().map(|formula| Program::new([formula]).into()),
                ..Look::default()
            },
        );
        let plan = Plan::new(picture, &look, [term(&picture, &look, 1.0)]);
        let verdict = probe::check(&mut gpu, &plan, 1);
        assert!(matches!(verdict, Ok(true)), "{}: {verdict:?}", format.name);
    }
}
