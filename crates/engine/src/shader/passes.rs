//! The passes that draw a frame on a GPU, in their order. wgpu and OpenGL both run this list.
//!
//! A shader cannot write what it reads. So a pass draws into the corner of a spare target, and the back
//! end copies the result to its place: in the input textures, or in a texture of floats.

use arrayvec::ArrayVec;

use super::key::{ShaderKey, Task};
use super::pyramid::LevelRect;
use super::uniforms::{PlacedLayer, Uniforms};
use crate::picture::layout::{Grid, Layout, MAX_GRIDS};
use crate::warp::glow::{self, Glow};
use crate::warp::plan::{MAX_SOURCES, Plan};
use crate::warp::{blur, footprint};

/// For each source: a glow, a copy without it, a guide, their pyramids and a blur's coarse levels. Then the output.
pub const MAX_PASSES: usize = MAX_SOURCES
    * (3 + 2 * MAX_GRIDS + (MAX_GRIDS + 1) * footprint::LEVELS + MAX_GRIDS * blur::LEVELS)
    + MAX_GRIDS;

/// The most texels that one band of a pass may load. Drivers reset a GPU that is busy with one submission
/// for about two seconds; at a billion loads a second, which is slow, this takes a seventh of one.
const LOADS_PER_BAND: u64 = 1 << 27;

#[derive(Clone, Copy, Debug)]
pub struct GpuPass {
    pub task: Task,
    /// The index of the grid that its shader is for.
    pub grid: usize,
    /// Samples across and down.
    pub size: [usize; 2],
    /// The texel that the result is copied to. The output is not copied.
    pub copy_to: Option<[usize; 2]>,
    /// How many submissions it should take.
    pub bands: usize,
    /// How many subframes its uniforms hold.
    pub subframes: usize,
}

/// Where the sources lie in the input textures: one below the other, and below all their luma, their guides.
/// Below everything lie the copies of sources that a region needs without their glow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Atlas {
    /// By grid, the rows from one source to the next.
    pub rows: [usize; MAX_GRIDS],
    pub sources: usize,
    /// By grid, the row at which those copies begin.
    pub copies: [usize; MAX_GRIDS],
}

impl Atlas {
    pub fn top(&self, source: usize, grid: usize) -> usize {
        source * self.rows[grid]
    }

    /// Rows from a texel of chroma to its guide.
    pub fn guide_row(&self) -> usize {
        self.top(self.sources, 0)
    }
}

/// Whether frames of a plan like this one can need the [`Atlas::copies`].
pub fn needs_copies(plan: &Plan) -> bool {
    plan.light.glow && plan.region.is_some()
}

/// Texels of floats across and down that any frame of a plan like this one needs.
pub fn floats_size(plan: &Plan) -> [usize; 2] {
    let mut size = [1; 2];
    if plan.filter.blurs {
        let [width, height] = coarse_room(plan);
        size = [width, height * plan.layers.len()];
    }
    if plan.light.glow {
        let nodes = Glow::most_nodes(&plan.picture);
        size = [0, 1].map(|axis| size[axis].max(nodes[axis]));
    }
    size
}

/// For level 1 of a layer's blur. After an odd crop, a grid can have a sample more than the picture.
fn coarse_room(plan: &Plan) -> [usize; 2] {
    plan.picture.size.map(|side| side / 2 + 1)
}

/// A frame's passes, which are handed to `run` with their uniforms.
pub struct Passes<'a, Run> {
    pub plan: &'a Plan,
    pub sources: &'a [&'a Layout],
    pub atlas: Atlas,
    pub run: Run,
}

impl<Error, Run: FnMut(GpuPass, &mut Uniforms) -> Result<(), Error>> Passes<'_, Run> {
    pub fn draw(mut self, target: &Layout) -> Result<(), Error> {
        for (source, layer) in self.plan.layers.iter().enumerate() {
            if let Some(glow) = &layer.glow {
                self.glow(source, glow)?;
            }
            for (index, grid) in self.sources[source].grids.iter().enumerate() {
                self.pyramid(index, self.rect(source, index))?;
                if self.plan.has_guide(grid) {
                    self.guide(source)?;
                }
            }
        }
        for (index, grid) in target.grids.iter().enumerate() {
            for (source, layer) in self.plan.layers.iter().enumerate() {
                for level in (1..blur::LEVELS).rev().filter(|_| layer.is_blurred()) {
                    self.warp(source..source + 1, (index, &grid.coarser(level)), level)?;
                }
            }
            self.warp(0..self.plan.layers.len(), (index, grid), 0)?;
        }
        Ok(())
    }

    fn rect(&self, source: usize, grid: usize) -> LevelRect {
        let top = self.atlas.top(source, grid);
        LevelRect::of(&self.sources[source].grids[grid], top)
    }

    /// A source's samples without its glow.
    fn untouched(&self, source: usize, grid: usize) -> LevelRect {
        let mut rect = self.rect(source, grid);
        if needs_copies(self.plan) && self.plan.layers[source].glow.is_some() {
            rect.first[1] += self.atlas.copies[grid];
        }
        rect
    }

    /// A pass that is cheap enough for one submission.
    fn prepare(
        &mut self,
        task: Task,
        grid: usize,
        to: LevelRect,
        mut uniforms: Uniforms,
    ) -> Result<(), Error> {
        let pass = GpuPass {
            task,
            grid,
            size: to.size,
            copy_to: Some(to.first),
            bands: 1,
            subframes: 1,
        };
        (self.run)(pass, &mut uniforms)
    }

    fn pyramid(&mut self, grid: usize, finest: LevelRect) -> Result<(), Error> {
        (1..self.plan.filter.levels()).try_for_each(|level| {
            let uniforms = Uniforms::halving(self.plan, finest, level);
            self.prepare(Task::Halve, grid, finest.level(level), uniforms)
        })
    }

    /// For `size` samples that read a source's luma, and know how its chroma lies.
    fn reading_luma(&self, source: usize, size: [usize; 2]) -> Uniforms {
        let grids = &self.sources[source].grids;
        let (chroma, rect) = (&grids[grids.len() - 1], self.rect(source, grids.len() - 1));
        Uniforms {
            chroma_spacing: chroma.spacing.map(|side| side as f32),
            chroma_first: rect.first.map(|index| index as i32),
            chroma_last: rect.size.map(|side| side as i32 - 1),
            cropped: chroma.cropped_from(&grids[0]).map(|count| count as i32),
            ..Uniforms::reading(self.plan, size, self.rect(source, 0))
        }
    }

    fn guide(&mut self, source: usize) -> Result<(), Error> {
        let mut rect = self.rect(source, 1);
        rect.first[1] += self.atlas.guide_row();
        self.prepare(Task::Guide, 0, rect, self.reading_luma(source, rect.size))?;
        self.pyramid(0, rect)
    }

    fn glow(&mut self, source: usize, glow: &Glow) -> Result<(), Error> {
        let (plan, grids) = (self.plan, &self.sources[source].grids);
        let lattice = glow.lattice(&plan.picture, &grids[0]);
        let nodes = LevelRect {
            first: [0; 2],
            size: lattice.map(|nodes| nodes.count),
        };
        let on_nodes = |grid: &Grid, uniforms: Uniforms| {
            let lines = glow::lines(&lattice, &grids[0], grid);
            Uniforms {
                node_origin: lines.map(|line| line.origin as f32),
                node_step: lines.map(|line| line.step as f32),
                last_node: nodes.size.map(|count| (count - 1) as f32),
                glow_share: glow.share,
                ..uniforms
            }
        };
        let uniforms = on_nodes(&grids[0], self.reading_luma(source, nodes.size));
        self.prepare(Task::GlowSums, 0, nodes, uniforms)?;
        for (axis, along) in [[1, 0], [0, 1]].into_iter().zip(lattice) {
            let uniforms = Uniforms {
                axis,
                falloff: along.falloff,
                reach: along.reach as i32,
                ..Uniforms::blank(plan, nodes.size)
            };
            self.prepare(Task::GlowBlur, 0, nodes, uniforms)?;
        }
        for (index, grid) in grids.iter().enumerate() {
            let rect = self.rect(source, index);
            let uniforms = on_nodes(grid, Uniforms::reading(plan, rect.size, rect));
            if needs_copies(plan) {
                let copying = Uniforms {
                    glow_share: 0.0,
                    ..uniforms
                };
                self.prepare(Task::GlowMix, index, self.untouched(source, index), copying)?;
            }
            self.prepare(Task::GlowMix, index, rect, uniforms)?;
        }
        Ok(())
    }

    /// Draws the layers of some `sources` on a grid that is at the `level` of their blur.
    fn warp(
        &mut self,
        sources: std::ops::Range<usize>,
        (index, grid): (usize, &Grid),
        level: usize,
    ) -> Result<(), Error> {
        let plan = self.plan;
        let layers = ArrayVec::<_, MAX_SOURCES>::from_iter(sources.map(|source| PlacedLayer {
            layer: &plan.layers[source],
            grid: &self.sources[source].grids[index],
            rect: self.rect(source, index),
            untouched: self.untouched(source, index),
            coarse_first: [0, source * coarse_room(plan)[1]],
        }));
        let mut uniforms = Uniforms::warp(plan, &layers, grid, level);
        uniforms.guide_row = self.atlas.guide_row() as i32;
        let texels = (grid.size[0] * grid.size[1] * grid.views.len()) as u64;
        let pass = GpuPass {
            task: if level == 0 {
                Task::Warp
            } else {
                Task::CoarseWarp
            },
            grid: index,
            size: grid.size,
            copy_to: (level > 0).then_some(layers[0].coarse_first),
            bands: (texels * loads(plan, &layers, level) as u64).div_ceil(LOADS_PER_BAND) as usize,
            subframes: layers
                .iter()
                .map(|placed| placed.layer.subframes.len())
                .sum(),
        };
        (self.run)(pass, &mut uniforms)
    }
}

/// The most that a sample takes. An instruction of a formula counts as half a load.
fn loads(plan: &Plan, layers: &[PlacedLayer], level: usize) -> usize {
    let instructions =
        (ShaderKey::of(plan).program()).map_or(0, |program| program.instructions.len());
    let segments = layers.iter().flat_map(|placed| &placed.layer.segments);
    let each = segments.map(|segment| {
        let (taps, traces) = match segment.is_point() {
            true => (1, 1),
            false => (2 * blur::most_pairs(level) as usize, 6),
        };
        let traces = traces + 3 * usize::from(plan.filter.antialias);
        taps * plan.filter.most_taps() + traces * instructions / 2
    });
    each.sum()
}
