//! Takes a band of rows through the stages, tile by tile.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use smallvec::SmallVec;

use super::output::store::Target;
use super::shade::{Inputs, Scratch, TileShader};
use super::simd::isa::{Isa, with_simd};
use super::simd::tile;
use super::threads::End;
use crate::picture::frame::{Frame, FrameMut, PlanesMut};
use crate::picture::layout::Layout;
use crate::raster::Coverage;
use crate::warp::plan::Plan;

/// Two tiles of halved chroma.
pub const ROWS: usize = 4 * tile::HEIGHT;
/// For a blurred frame, whose bands take so long that the last one would keep other threads waiting.
pub const FEWER_ROWS: usize = 2 * tile::HEIGHT;
/// One tile of halved chroma.
const COLUMN_ALIGNMENT: usize = 2 * tile::WIDTH;

/// Chroma lies up to this many samples from the luma that has its index.
const MARGIN: f64 = 2.0;

/// How far beyond what changes a band may read.
pub const OVERHANG: usize = ROWS + 16;

/// Some rows of every plane of the output. Rows and columns count samples of the full-size grid.
pub struct Band<'a> {
    top: usize,
    rows: usize,
    /// Its planes start at `top`.
    frame: FrameMut<'a>,
}

impl<'a> Band<'a> {
    /// Returns a function that gives the next band of so many `rows` from either end.
    pub fn split(target: &'a mut FrameMut, rows: usize) -> impl FnMut(End) -> Option<Self> + Send {
        let layout = target.layout;
        let mut rest = target.planes.each_mut().map(|plane| plane.reborrow());
        let mut left = 0..extent(layout)[1].div_ceil(rows);
        move |end| {
            let top = end.of(&mut left)? * rows;
            let mut planes = PlanesMut::default();
            for ((plane, rest), shape) in planes.iter_mut().zip(&mut rest).zip(&layout.planes) {
                let rows = rows / shape.spacing[1];
                *plane = match end {
                    End::Top => rest.split_off_top(rows),
                    End::Bottom => {
                        let above = rest.split_off_top(left.len() * rows);
                        std::mem::replace(rest, above)
                    }
                };
            }
            let frame = FrameMut { layout, planes };
            Some(Self { top, rows, frame })
        }
    }

    /// Returns the greatest coarseness that anti-aliasing read.
    pub fn render(mut self, isa: Isa, inputs: Inputs) -> f32 {
        let Inputs { plan, sources, .. } = inputs;
        let width = extent(self.frame.layout)[0];
        let is_aligned = self.frame.is_aligned_with(&sources[0]);
        let changed = self.changed_columns(plan, width);
        let blocks = (0..width).step_by(COLUMN_ALIGNMENT);
        // Runs of columns, and whether each is drawn or copied.
        let mut runs = SmallVec::<[(Range<usize>, bool); 8]>::new();
        for block in blocks.map(|left| left..width.min(left + COLUMN_ALIGNMENT)) {
            let is_drawn =
                !is_aligned || changed.contains(&block.start) && !self.is_left_alone(plan, &block);
            match runs.last_mut() {
                Some((run, was_drawn)) if *was_drawn == is_drawn => run.end = block.end,
                _ => runs.push((block, is_drawn)),
            }
        }
        for (columns, _) in runs.iter().filter(|(_, is_drawn)| !is_drawn) {
            self.copy(&sources[0], columns.clone());
        }
        runs.retain(|(_, is_drawn)| *is_drawn);
        if runs.is_empty() {
            return 0.0;
        }
        Scratch::with(|scratch| {
            for (index, grid) in self.frame.layout.grids.iter().enumerate() {
                let mut shader = TileShader::new(inputs, index, grid, scratch);
                for (columns, _) in &runs {
                    with_simd!(isa, simd => self.warp(simd, &mut shader, columns.clone()));
                }
            }
            scratch.reader.take_coarseness()
        })
    }

    /// The pixels along `axis` among which all samples lie that have these `indices` of the full-size grid.
    fn pixels(&self, axis: usize, indices: &Range<usize>) -> Range<f64> {
        let line = self.frame.layout.grids[0].positions[axis];
        line.at(indices.start) - MARGIN * line.step..line.at(indices.end) + MARGIN * line.step
    }

    /// Whether the plan's region leaves these `columns` as the first source has them.
    fn is_left_alone(&self, plan: &Plan, columns: &Range<usize>) -> bool {
        let sides = || {
            [
                self.pixels(0, columns),
                self.pixels(1, &(self.top..self.top + self.rows)),
            ]
        };
        (plan.copied_outside()).is_some_and(|region| region.coverage(sides()) == Coverage::Empty)
    }

    fn changed_columns(&self, plan: &Plan, width: usize) -> Range<usize> {
        let across = self.frame.layout.grids[0].positions[0];
        let rows = self.pixels(1, &(self.top..self.top + self.rows));
        plan.changed_columns(rows).map_or(0..0, |pixels| {
            let start = (across.index_of(pixels.start) - MARGIN) as usize;
            let end = width.min((across.index_of(pixels.end) + MARGIN + 1.0) as usize);
            start - start % COLUMN_ALIGNMENT..width.min(end.next_multiple_of(COLUMN_ALIGNMENT))
        })
    }

    /// The rows that it has of `rows`, which lie `spacing` apart.
    fn rows_of(&self, rows: usize, spacing: usize) -> Range<usize> {
        self.top / spacing..rows.min((self.top + self.rows) / spacing)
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

    #[simd]
    fn warp<S: Simd>(&mut self, simd: S, shader: &mut TileShader, columns: Range<usize>) {
        let grid = shader.grid;
        let spacing = grid.spacing[0];
        let columns = columns.start / spacing..grid.size[0].min(columns.end.div_ceil(spacing));
        let rows = self.rows_of(grid.size[1], grid.spacing[1]);

        // Down, then across: tiles that follow each other then read mostly the same cache lines.
        for left in columns.clone().step_by(tile::WIDTH) {
            for top in rows.clone().step_by(tile::HEIGHT) {
                let mut target = Target {
                    planes: &mut self.frame.planes,
                    corner: [left, top - rows.start],
                    size: [
                        tile::WIDTH.min(columns.end - left),
                        tile::HEIGHT.min(rows.end - top),
                    ],
                };
                shader.draw(simd, ([left, top], rows.end), &mut target);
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
