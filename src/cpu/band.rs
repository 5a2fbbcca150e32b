//! Takes a band of rows through the stages, tile by tile.

use std::ops::Range;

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
use crate::warp::frame::{Frame, FrameMut, MAX_PLANES};
use crate::warp::layout::Layout;
use crate::warp::plan::{Pass, Plan};

/// One tile of a field of halved chroma.
const ROWS: usize = 4 * tile::HEIGHT;
/// One tile of halved chroma.
const COLUMN_ALIGNMENT: usize = 2 * tile::WIDTH;

/// Some pixel rows of every plane of the output.
pub struct Band<'a> {
    rows: Range<usize>,
    planes: FrameMut<'a>,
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
    pub fn split(layout: &Layout, output: &'a mut FrameMut) -> impl Iterator<Item = Self> + Send {
        let height = layout.picture.size[1];
        let mut rest = output.each_mut().map(|plane| plane.reborrow());
        (0..height).step_by(ROWS).map(move |top| {
            let mut planes = FrameMut::default();
            for (index, shape) in layout.planes.iter().enumerate() {
                planes[index] = rest[index].split_off_top(ROWS / shape.spacing[1]);
            }
            Self {
                rows: top..height.min(top + ROWS),
                planes,
            }
        })
    }

    pub fn render(mut self, isa: Isa, plan: &Plan, input: &Frame) {
        let width = plan.layout.picture.size[0];
        let changed = plan.changed_columns(self.rows.clone());
        if changed.is_empty() {
            return self.copy(plan.layout, input, 0..width);
        }
        let start = changed.start - changed.start % COLUMN_ALIGNMENT;
        let end = width.min(changed.end.next_multiple_of(COLUMN_ALIGNMENT));
        self.copy(plan.layout, input, 0..start);
        self.copy(plan.layout, input, end..width);

        let mut scratch = Scratch::default();
        for grid in &plan.layout.grids {
            for pass in (0..plan.fields).filter_map(|field| plan.pass(grid, field)) {
                with_simd!(isa, simd => self.warp(simd, plan, &pass, input, start..end, &mut scratch));
            }
        }
    }

    fn copy(&mut self, layout: &Layout, input: &Frame, columns: Range<usize>) {
        for ((shape, from), to) in layout.planes.iter().zip(input).zip(&mut self.planes) {
            let (start, end) = (shape.bytes_for(columns.start), shape.bytes_for(columns.end));
            let rows = scaled(&self.rows, shape.spacing[1]);
            for (index, row) in rows.enumerate().filter(|_| start < end) {
                to.row(index, end)[start..].copy_from_slice(&from.row(row, end)[start..]);
            }
        }
    }

    fn warp<S: Simd>(
        &mut self,
        simd: S,
        plan: &Plan,
        pass: &Pass,
        input: &Frame,
        columns: Range<usize>,
        scratch: &mut Scratch,
    ) {
        let Scratch {
            positions,
            values,
            sampler,
            map_reader,
            footprints,
        } = scratch;
        let grid = pass.grid;
        let sources: [_; MAX_PLANES] = std::array::from_fn(|index| {
            let layer = grid.layers.get(index)?;
            Some(Source::new(plan, pass, input, layer))
        });
        let map = plan.map.map(|map| Source::of_map(map));
        let filter = (plan.interpolation, plan.edge);
        let columns = scaled(&columns, grid.spacing[0]);
        let rows = scaled(&self.rows, grid.spacing[1] * plan.fields);
        let rows = rows.start..rows.end.min(pass.size[1]);

        // Down, then across: tiles that follow each other then read mostly the same cache lines.
        for left in columns.clone().step_by(tile::WIDTH) {
            for top in rows.clone().step_by(tile::HEIGHT) {
                let corner = [left, top];
                coordinates::turn(simd, plan, pass, corner, positions);
                if let Some(waves) = &plan.waves {
                    noise::push(simd, waves, pass, corner, positions);
                }
                if let Some(map) = &map {
                    let map = (map, plan.displacement);
                    map_reader.push(simd, sampler, map, pass, corner, positions);
                }

                if plan.antialias {
                    footprints.measure(simd, corner, positions);
                }
                for source in sources.iter().flatten() {
                    match plan.antialias {
                        true => footprints.sample(simd, sampler, source, filter, positions, values),
                        false => sampler.sample(simd, source, filter, positions, values),
                    }
                }

                store::resolve(simd, plan, grid, values);
                for Source { layer, sample, .. } in sources.iter().flatten() {
                    let target = Target {
                        plane: &mut self.planes[layer.plane],
                        corner: [left, (top - rows.start) * plan.fields + pass.field],
                        size: [
                            tile::WIDTH.min(columns.end - left),
                            tile::HEIGHT.min(rows.end - top),
                        ],
                        row_step: plan.fields,
                    };
                    store::write(simd, *sample, layer, values, target);
                }
            }
        }
    }
}

/// The samples that cover `pixels`, if there is one for every `spacing` of them.
fn scaled(pixels: &Range<usize>, spacing: usize) -> Range<usize> {
    pixels.start / spacing..pixels.end.div_ceil(spacing)
}
