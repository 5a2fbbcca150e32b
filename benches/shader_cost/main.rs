//! What AMD's compiler makes of the shaders. Mesa's RADV driver runs it with no card.

mod radv;

use std::collections::HashSet;

use screenwarp_engine::animation::evaluator::Evaluator;
use screenwarp_engine::params::Params;
use screenwarp_engine::params::choices::Enumeration;
use screenwarp_engine::params::choices::Warp;
use screenwarp_engine::params::choices::{Edge, Interpolation, Mode};
use screenwarp_engine::picture::format::{FORMATS, Format};
use screenwarp_engine::picture::layout::{Layout, Picture};
use screenwarp_engine::shader;
use screenwarp_engine::shader::key::{ShaderKey, Step, Task};
use screenwarp_engine::warp::filter::Filter;
use screenwarp_engine::warp::light::Light;
use screenwarp_engine::warp::program::Program;

use radv::{Compiler, Statistics};

const MAX_PLAIN_INSTRUCTIONS: u64 = 300;

/// The text of the shader for each task and grid, with the grid's number of views.
fn shaders(key: &ShaderKey) -> Vec<(String, usize)> {
    let layout = Layout::whole(Picture::plain(key.format, [2, 2]));
    let shaders = key.tasks(&layout.grids).map(|(task, grid)| {
        let text = shader::source::compute(&key.for_task(task), &layout.grids, grid);
        (text, layout.grids[grid].views.len())
    });
    shaders.collect()
}

fn main() {
    let Some(compiler) = Compiler::open() else {
        return println!("Mesa's RADV driver is not installed, so the shaders' cost is unknown.");
    };
    println!("{}, a plain swirl:", compiler.name);
    for format in ["RGBA", "RGBx", "I420", "NV12", "P010_10LE"] {
        let key = ShaderKey {
            task: Task::Warp,
            light: Light::default(),
            format: Format::by_name(format).unwrap(),
            steps: [Step::Rotation(Mode::Spiral)].into_iter().collect(),
            has_many_subframes: false,
            has_shaped_fade: false,
            has_region: false,
            filter: Filter::of(&Evaluator::still(Params::default())),
        };
        for (grid, (text, views)) in shaders(&key).iter().enumerate() {
            let statistics = compiler.compile(text, *views);
            println!("  {format:<10} grid {grid}: {statistics}");
            assert!(statistics.instructions <= MAX_PLAIN_INSTRUCTIONS);
        }
    }

    let (mut seen, mut worst) = (HashSet::new(), Statistics::default());
    let with_shape = |key: ShaderKey| {
        shaders(&key)
            .into_iter()
            .map(move |shader| (key.clone(), shader))
    };
    for (key, shader) in heaviest_shapes().flat_map(with_shape) {
        if seen.insert(shader.clone()) {
            let statistics = compiler.compile(&shader.0, shader.1);
            if statistics.spills > 0 {
                println!(
                    "  {}, {:?}, {:?}: {statistics}",
                    key.format.name, key.filter, key.light
                );
            }
            worst = worst.max(statistics);
        }
    }
    println!(
        "  the most in {} shaders with every stage: {worst}",
        seen.len()
    );
    assert_eq!(worst.spills, 0);
}

/// Every format with every filter and edge. The modes and the warps take turns.
fn heaviest_shapes() -> impl Iterator<Item = ShaderKey> {
    let (modes, edges) = (Vec::from_iter(Mode::all()), Edge::all());
    let formulas = Vec::from_iter(Warp::all().filter_map(Warp::formula));
    let filters = Interpolation::all().flat_map(|i| [(i, false), (i, true)]);
    let cases = filters.flat_map(|filter| FORMATS.iter().map(move |format| (format, filter)));
    let cases = cases.flat_map(move |case| edges.clone().map(move |edge| (case, edge)));
    cases.enumerate().map(
        move |(index, ((format, (interpolation, antialias)), edge))| ShaderKey {
            task: Task::Warp,
            light: Light {
                glow: index % 7 > 2,
                fringe: index % 7 > 2,
                saturation: index % 7 > 2,
            },
            format,
            steps: [
                Step::Distortion(Program::new([&**formulas[index / 3 % formulas.len()]]).into()),
                Step::Rotation(modes[index % modes.len()]),
                Step::Noise,
                Step::Map {
                    has_floats: index % 13 > 8,
                },
            ]
            .into_iter()
            .collect(),
            has_many_subframes: true,
            has_shaped_fade: true,
            has_region: index % 11 > 4,
            filter: Filter {
                interpolation,
                antialias,
                edge,
                blurs: index % 5 > 0,
            },
        },
    )
}
