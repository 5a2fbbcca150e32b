//! Takes a band of rows through the stages, tile by tile.

use std::ops::Range;

use arrayvec::ArrayVec;
use fearless_simd::Simd;

use super::coordinates;
use super::footprint::Footprints;
use super::isa::{Isa, with_simd};
use super::map::MapReader;
use super::noise;
use super::sample::Sampler;
use super::source::Source;
use super::store::{self, Target};
use super::tile::{self, Positions, Values};
use crate::picture::format::MAX_PLANES;
use crate::picture::frame::{Frame, FrameMut, PlanesMut};
use crate::picture::layout::Layout;
use crate::warp::pass::Pass;
use crate::warp::plan::{MAX_SOURCES, MAX_TERMS, Plan};
use crate::warp::stage::Stage;

/// Two tiles of halved chroma.
const ROWS: usize = 4 * tile::HEIGHT;
/// One tile of halved chroma.
const COLUMN_ALIGNMENT: usize = 2 * tile::WIDTH;

/// Some rows of every plane of the output. Rows and columns count samples of the full-size grid.
pub struct Band<'a> {
    top: usize,
    /// Its planes start at `top`.
    frame: FrameMut<'a>,
}

#[derive(Default)]
struct Scratch {
    positions: Positions,
    values: Values,
    sampler: Sampler,
    map_reader: MapReader,
    footprints: Footprints,
}

impl<'a> Band<'a> {
    pub fn split(target: &'a mut FrameMut) -> impl Iterator<Item = Self> + Send {
        let layout = target.layout;
        let mut rest = target.planes.each_mut().map(|plane| plane.reborrow());
        (0..extent(layout)[1]).step_by(ROWS).map(move |top| {
            let mut planes = PlanesMut::default();
            for (index, shape) in layout.planes.iter().enumerate() {
                planes[index] = rest[index].split_off_top(ROWS / shape.spacing[1]);
            }
            let frame = FrameMut { layout, planes };
            Self { top, frame }
        })
    }

    pub fn render(mut self, isa: Isa, plan: &Plan, sources: &[Frame]) {
        let width = extent(self.frame.layout)[0];
        let changed = match self.frame.is_aligned_with(&sources[0]) {
            true => self.changed_columns(plan, width),
            false => 0..width,
        };
        self.copy(&sources[0], 0..changed.start);
        self.copy(&sources[0], changed.end..width);
        if changed.is_empty() {
            return;
        }
        let mut scratch = Scratch::default();
        for grid in 0..self.frame.layout.grids.len() {
            let columns = changed.clone();
            with_simd!(isa, simd => self.warp(simd, plan, sources, grid, columns, &mut scratch));
        }
    }

    fn changed_columns(&self, plan: &Plan, width: usize) -> Range<usize> {
        // Chroma lies up to this many samples from the luma that has its index.
        const MARGIN: f64 = 2.0;
        let [across, down] = self.frame.layout.grids[0].positions;
        let margin = MARGIN * down.step;
        let rows = down.at(self.top) - margin..down.at(self.top + ROWS) + margin;
        plan.changed_columns(rows).map_or(0..0, |pixels| {
            let start = (across.index_of(pixels.start) - MARGIN) as usize;
            let end = width.min((across.index_of(pixels.end) + MARGIN + 1.0) as usize);
            start - start % COLUMN_ALIGNMENT..width.min(end.next_multiple_of(COLUMN_ALIGNMENT))
        })
    }

    /// The rows that it has of `rows`, which lie `spacing` apart.
    fn rows_of(&self, rows: usize, spacing: usize) -> Range<usize> {
        self.top / spacing..rows.min((self.top + ROWS) / spacing)
    }

    fn copy(&mut self, source: &Frame, columns: Range<usize>) {
        for (plane, shape) in self.frame.layout.planes.iter().enumerate() {
            let (start, end) = (shape.bytes_for(columns.start), shape.bytes_for(columns.end));
            let rows = self.rows_of(shape.rows, shape.spacing[1]);
            let (from, to) = (source.planes[plane], &mut self.frame.planes[plane]);
            for (index, row) in rows.enumerate().filter(|_| start < end) {
                to.row(index, end)[start..].copy_from_slice(&from.row(row, end)[start..]);
            }
        }
    }

    fn warp<S: Simd>(
        &mut self,
        simd: S,
        plan: &Plan,
        frames: &[Frame],
        grid_index: usize,
        columns: Range<usize>,
        scratch: &mut Scratch,
    ) {
        let grid = &self.frame.layout.grids[grid_index];
        let sources: ArrayVec<ArrayVec<_, MAX_PLANES>, MAX_SOURCES> = (frames.iter())
            .map(|frame| {
                let grid = &frame.layout.grids[grid_index];
                let layers = grid.layers.iter();
                layers
                    .map(|layer| Source::new(plan, frame, grid, layer))
                    .collect()
            })
            .collect();
        let passes: ArrayVec<_, MAX_TERMS> = (plan.terms.iter())
            .map(|term| Pass::new(term, &frames[term.source].layout.grids[grid_index], grid))
            .collect();
        let spacing = grid.spacing[0];
        let columns = columns.start / spacing..grid.size[0].min(columns.end.div_ceil(spacing));
        let rows = self.rows_of(grid.size[1], grid.spacing[1]);
        let mut sum = Values::default();

        // Down, then across: tiles that follow each other then read mostly the same cache lines.
        for left in columns.clone().step_by(tile::WIDTH) {
            for top in rows.clone().step_by(tile::HEIGHT) {
                for (index, pass) in passes.iter().enumerate() {
                    scratch.trace(simd, plan, pass, [left, top]);
                    scratch.read(simd, plan, &sources[pass.term.source], [left, top]);
                    if passes.len() > 1 || pass.term.fade > 0.0 {
                        store::add(simd, plan, index, grid, &scratch.values, &mut sum);
                    }
                }
                let is_summed = passes.len() > 1 || plan.terms[0].fade > 0.0;
                let values = if is_summed {
                    &mut sum
                } else {
                    &mut scratch.values
                };
                if plan.picture.format.is_alpha_weighted() {
                    store::unweight(simd, values);
                }
                for layer in &grid.layers {
                    let target = Target {
                        plane: &mut self.frame.planes[layer.plane],
                        corner: [left, top - rows.start],
                        size: [
                            tile::WIDTH.min(columns.end - left),
                            tile::HEIGHT.min(rows.end - top),
                        ],
                    };
                    store::write(simd, plan.picture.format.sample, layer, values, target);
                }
            }
        }
    }
}

impl Scratch {
    /// Runs the stages for the tile whose first sample has the indices `corner`.
    fn trace<S: Simd>(&mut self, simd: S, plan: &Plan, pass: &Pass, corner: [usize; 2]) {
        let positions = &mut self.positions;
        let stages = pass.term.stages.iter().filter(|stage| !stage.is_idle());
        if !stages.clone().any(|stage| matches!(stage, Stage::Turn(_))) {
            coordinates::unmoved(simd, pass, corner, positions);
        }
        for stage in stages {
            match stage {
                Stage::Zoom(_) => {}
                Stage::Turn(turn) => coordinates::turn(simd, turn, pass, corner, positions),
                Stage::Noise(waves) => noise::push(simd, waves, pass, corner, positions),
                Stage::Map(map, strength) => {
                    let lines = pass.on_map(map, &plan.picture);
                    self.map_reader
                        .read(simd, &mut self.sampler, map, lines, corner);
                    self.map_reader.push(simd, *strength, pass, positions);
                }
            }
        }
    }

    fn read<S: Simd>(&mut self, simd: S, plan: &Plan, sources: &[Source], corner: [usize; 2]) {
        let Self {
            positions,
            values,
            sampler,
            footprints,
            ..
        } = self;
        let filter = (plan.filter.interpolation, plan.filter.edge);
        if plan.filter.antialias {
            footprints.measure(simd, corner, positions);
        }
        for source in sources {
            match plan.filter.antialias {
                true => footprints.sample(simd, sampler, source, filter, positions, values),
                false => sampler.sample(simd, source, filter, positions, values),
            }
        }
    }
}

/// Columns and rows that cover every grid. After an odd crop, chroma can reach beyond luma.
fn extent(layout: &Layout) -> [usize; 2] {
    [0, 1].map(|axis| {
        let sides = layout
            .grids
            .iter()
            .map(|grid| grid.size[axis] * grid.spacing[axis]);
        sides.max().unwrap_or(0)
    })
}
