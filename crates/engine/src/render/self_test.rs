//! Whether a GPU draws what the CPU does.

use crate::formula::graph::Input;
use crate::params::choices::{Edge, FadeShape, InstructionSet, Interpolation, Mode};
use crate::params::table::Params;
use crate::picture::axis_map::AxisMap;
use crate::picture::format::Format;
use crate::picture::frame::Frame;
use crate::picture::image::Image;
use crate::picture::layout::{Layout, Picture};
use crate::render::cpu::Cpu;
use crate::render::wgpu::{Gpu, GpuError};
use crate::shader::key::{ShaderKey, Step};
use crate::warp::assets::Assets;
use crate::warp::distortion::Distortion;
use crate::warp::fade::Fade;
use crate::warp::layer::Layer;
use crate::warp::map_stage::MapStage;
use crate::warp::noise;
use crate::warp::plan::Plan;
use crate::warp::stage::{Rotation, Stage};
use crate::warp::subframe::Subframe;

/// Several workgroups and a part each way. At an odd width, YUY2 would have bytes of padding.
const SIZE: [usize; 2] = [130, 77];

/// A share of the range of codes. A quarter of a pixel on the self-test's slopes is more.
const TOLERANCE: f64 = 3.0 / 255.0;

/// Compiles the shader for `plan`'s shape, and draws a small picture with it. Returns whether that
/// was right. Only with a formula, which can be too chaotic for any two processors to agree on, is
/// a wrong one no fault of the GPU.
pub fn check(gpu: &mut Gpu, plan: &Plan, sources: usize) -> Result<bool, GpuError> {
    check_positions(gpu, plan)?;
    let plan = test_plan(plan);
    let layout = Layout::whole(plan.picture);
    let max = f64::from(plan.picture.format.sample.max_code());
    let texels = |plane: usize| layout.planes[plane].run_bytes / plan.picture.format.sample.bytes;
    let picture = Image::from_fn(layout.clone(), |plane, x, y| {
        let (column, channel) = (x / texels(plane), plane + x % texels(plane));
        let phase = 0.2 * column as f64 + 1.3 * channel as f64;
        (max * (0.5 + 0.2 * phase.sin() + 0.2 * (0.23 * y as f64).sin())) as u32
    });
    let percent = percent_wrong(gpu, &plan, &vec![picture.frame(); sources], TOLERANCE * max)?;
    // Near a jump, such as an edge or any step of `nearest`, rounding may pick the other side.
    let allowed = match plan.filter.interpolation {
        Interpolation::Nearest => 5.0,
        _ => 0.5,
    };
    match percent <= allowed {
        true => Ok(true),
        false if ShaderKey::of(&plan).program().is_some() => Ok(false),
        false => Err(GpuError::failed(format!(
            "it drew {percent:.0}% of a test picture wrong"
        ))),
    }
}

/// Strips as long as a 4K frame show errors that grow with the size, as when a driver reorders sums.
fn check_positions(gpu: &mut Gpu, plan: &Plan) -> Result<(), GpuError> {
    const LENGTH: usize = 3840;
    /// The picture's waves, in codes and in radians per pixel.
    const AMPLITUDE: f64 = 30_000.0;
    const FREQUENCY: f64 = 0.2;
    /// Pixels. Each back end is within 1/32 of the true position.
    const TOLERANCE: f64 = 1.0 / 12.0;
    let mode = ShaderKey::of(plan)
        .steps
        .iter()
        .find_map(|step| match step {
            Step::Rotation(mode) => Some(*mode),
            _ => None,
        });
    let params = Params {
        rotation: 29.0,
        mode: mode.unwrap_or(Mode::Spiral),
        x_center: 0.27,
        y_center: 0.31,
        radius: 1.0,
        edge: Edge::Mirror,
        ..Params::default()
    };
    let format = Format::by_name("GRAY16_LE").expect("it is in the table");
    for (axis, size) in [[LENGTH, 16], [16, LENGTH]].into_iter().enumerate() {
        let plan = Plan::still(Picture::plain(format, size), params, &Assets::default());
        let waves = Image::from_fn(Layout::whole(plan.picture), |_, x, y| {
            (AMPLITUDE * (1.0 + (FREQUENCY * [x, y][axis] as f64).sin())) as u32
        });
        if percent_wrong(
            gpu,
            &plan,
            &[waves.frame()],
            TOLERANCE * AMPLITUDE * FREQUENCY,
        )? > 0.5
        {
            return Err(GpuError::failed(
                "it drew a test picture wrong, as its positions are not exact enough for 4K",
            ));
        }
    }
    Ok(())
}

/// The share of samples in which the GPU is more than `tolerance` codes from the CPU.
fn percent_wrong(
    gpu: &mut Gpu,
    plan: &Plan,
    sources: &[Frame],
    tolerance: f64,
) -> Result<f64, GpuError> {
    let [mut expected, mut drawn] = [(); 2].map(|()| Image::zeroed(sources[0].layout.clone()));
    let mut cpu = Cpu::new(InstructionSet::Auto, 1);
    cpu.render(plan, sources, &mut expected.frame_mut())
        .map_err(GpuError::failed)?;
    gpu.render(plan, sources, &mut drawn.frame_mut())?;
    let pairs = expected.codes().zip(drawn.codes());
    let wrong = pairs.filter(|(a, b)| f64::from(a.abs_diff(*b)) > tolerance);
    Ok(100.0 * wrong.count() as f64 / expected.codes().count() as f64)
}

/// A small plan of the same shape, in which no stage is idle.
fn test_plan(plan: &Plan) -> Plan {
    let [width, height] = SIZE.map(|side| side as f64);
    let subframe = |(index, subframe): (usize, &Subframe)| Subframe {
        center: [0.4 * width, 0.55 * height],
        unit: [width, height],
        stages: (subframe.stages.iter())
            .map(|stage| match stage {
                Stage::Zoom(_) => Stage::Zoom(0.9 + 0.01 * index as f64),
                Stage::Distortion(own) => {
                    let input = |input| match input {
                        Input::Frequency => 5.3,
                        Input::Time | Input::Phase | Input::Radius | Input::Center(_) => 0.43,
                        _ => 1.0,
                    };
                    Stage::Distortion(Distortion::new(
                        own.program.clone(),
                        [-1.0..1.0, -1.0..1.0],
                        input,
                    ))
                }
                Stage::Rotation(rotation) => {
                    Stage::Rotation(Rotation::new(rotation.mode, 3.0, 0.8))
                }
                Stage::Noise(_) => Stage::Noise(noise::waves(1, 0.03, 4.0, 0.5)),
                Stage::Map(own) => Stage::Map(MapStage {
                    amount: 0.02,
                    ..own.clone()
                }),
            })
            .collect(),
    };
    let picture = plan.picture.sized(SIZE);
    let layers = plan.layers.iter().map(|layer| {
        let subframes: smallvec::SmallVec<[Subframe; 1]> =
            layer.subframes.iter().enumerate().map(subframe).collect();
        let shape = if plan.has_shaped_fade {
            FadeShape::Edges
        } else {
            FadeShape::Flat
        };
        Layer {
            fade: Fade::new(0.2, shape, &picture, &subframes[0]),
            subframes,
            ..layer.clone()
        }
    });
    let enlarging = [0, 1].map(|axis| {
        AxisMap::IDENTITY.then(plan.picture.size[axis] as f64 / SIZE[axis] as f64, 0.0)
    });
    Plan {
        picture,
        region: plan.region.as_ref().map(|region| region.on(enlarging)),
        layers: layers.collect(),
        ..*plan
    }
}
