//! A copy of one grid of a source, laid out to be read at scattered places.
//!
//! Formats and edge rules end here. Texels have one of a few forms, and a border holds what lies
//! outside the picture, so the kernels need neither. The levels of the pyramid lie below the first.

use std::ops::Range;

use memmap2::MmapMut;

use super::cache::LINE_BYTES;
use super::form::{Form, is_paired, rows_held};
use super::isa::{Isa, with_simd};
use super::unpack::{self, Unpacker};
use crate::picture::frame::Frame;
use crate::picture::layout::Grid;
use crate::warp::footprint::{MAX_ALONG, MAX_REACH, level_size};
use crate::warp::look::Edge;
use crate::warp::plan::Plan;

/// Texels round a level: room for a whole window of taps.
pub const BORDER: usize = 4;

/// Samples of a level from the middle of any line of probes to its ends.
pub const MAX_EXTENT: f32 = ((1.0 + MAX_ALONG) * MAX_REACH).ceil();

/// Rows of pixels that a thread fills at a time.
const CHUNK_ROWS: usize = 64;

/// Bytes of plain texels that are made at a time.
const RUN_BYTES: usize = 4096;

/// Of the system's, where it has them. Reads run across rows, and so across small pages.
const HUGE_PAGE: usize = 2 << 20;

#[derive(Default)]
pub struct Atlas {
    pub sheet: Sheet,
    memory: Option<MmapMut>,
    chunk_rows: usize,
}

/// How an atlas is laid out.
#[derive(Clone, Default)]
pub struct Sheet {
    pub form: Form,
    /// Samples of level 0, across and down.
    pub size: [usize; 2],
    /// Texels from one row to the next.
    pub stride: usize,
    /// Texels round each level.
    pub border: usize,
    pub edge: Edge,
    /// A plain texel of `color`.
    color: [u8; 8],
    /// The columns and rows of level 0 that will be read. No others are filled.
    region: [Range<usize>; 2],
}

impl Sheet {
    /// The first row of a level's border. It has a closed form, so that each lane can have its own.
    fn top(&self, level: usize) -> usize {
        2 * self.size[1] - ((2 * self.size[1]) >> level) + level * self.level_gap()
    }

    /// Rows that each level adds besides its own: two borders, and one for rounding.
    pub fn level_gap(&self) -> usize {
        2 * self.border + 1
    }

    /// Bytes of memory before the first texel. They put each row's first sample at the start of a
    /// cache line, as stores that straddle two are slow.
    fn lead(&self) -> usize {
        (self.border * self.form.texel_bytes()).wrapping_neg() % LINE_BYTES
    }

    fn row_bytes(&self) -> usize {
        self.stride * self.form.texel_bytes()
    }

    /// The sample that shows at `index`, which counts from the start of the border.
    fn fold(&self, index: usize, size: usize) -> Option<usize> {
        let (index, size) = (index as isize - self.border as isize, size as isize);
        let folded = match self.edge {
            _ if (0..size).contains(&index) => index,
            Edge::Clamp => index.clamp(0, size - 1),
            Edge::Mirror => index
                .rem_euclid(2 * size)
                .min((-1 - index).rem_euclid(2 * size)),
            Edge::Wrap => index.rem_euclid(size),
            Edge::Color => return None,
        };
        Some(folded as usize)
    }
}

impl Atlas {
    /// Makes room for `grid`. The [`Self::chunks`] of the levels that will be read are then to be
    /// filled, finest first.
    pub fn arrange(
        &mut self,
        plan: &Plan,
        grid: &Grid,
        region: [Range<usize>; 2],
    ) -> std::io::Result<()> {
        let (form, size) = (Form::new(plan.picture.format, grid), grid.visible_size());
        // A line of probes needs room, and twice as much where its middle can lie outside.
        let border = match plan.filter.edge {
            _ if !plan.filter.has_pyramid() => BORDER,
            Edge::Mirror | Edge::Wrap => BORDER + MAX_EXTENT as usize,
            Edge::Clamp | Edge::Color => BORDER + 2 * MAX_EXTENT as usize,
        };
        // An odd number of lines, so that a column spreads over all the sets of a cache.
        let lines = ((size[0] + 2 * border) * form.texel_bytes()).div_ceil(LINE_BYTES) | 1;
        let code = |at: usize| plan.color[form.components[at / form.sample_bytes % form.channels]];
        self.sheet = Sheet {
            form,
            size,
            stride: lines * LINE_BYTES / form.texel_bytes(),
            border,
            edge: plan.filter.edge,
            color: std::array::from_fn(|at| code(at).to_le_bytes()[at % form.sample_bytes]),
            region,
        };

        self.chunk_rows = CHUNK_ROWS / grid.spacing[1];

        let bytes = LINE_BYTES + self.sheet.top(plan.filter.levels()) * self.sheet.row_bytes();
        let bytes = if bytes < HUGE_PAGE / 4 {
            bytes
        } else {
            bytes.next_multiple_of(HUGE_PAGE)
        };
        let fitting = bytes..8 * bytes;
        (self.memory).take_if(|memory| !fitting.contains(&memory.len()));
        if self.memory.is_none() {
            let memory = MmapMut::map_anon(bytes)?;
            // It is only a hint.
            #[cfg(target_os = "linux")]
            let _ = memory.advise(memmap2::Advice::HugePage);
            self.memory = Some(memory);
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        let memory = self.memory.as_deref();
        memory.map_or(&[], |memory| &memory[self.sheet.lead()..])
    }

    pub fn chunks(&mut self, level: usize) -> impl DoubleEndedIterator<Item = Chunk<'_>> + Send {
        let (sheet, memory) = (&self.sheet, self.memory.as_deref_mut());
        let memory = memory.map_or(&mut [][..], |memory| &mut memory[sheet.lead()..]);
        let rows = match level {
            0 => sheet.region[1].clone(),
            _ => 0..level_size(sheet.size, level)[1],
        };
        let (finer, ours) = memory.split_at_mut(sheet.top(level) * sheet.row_bytes());
        let ours = &mut ours
            [rows.start * sheet.row_bytes()..(rows.end + 2 * sheet.border) * sheet.row_bytes()];
        let (finer, chunk_rows) = (&*finer, self.chunk_rows);
        (ours.chunks_mut(chunk_rows * sheet.row_bytes()).enumerate()).map(
            move |(index, rows_here)| Chunk {
                sheet,
                level,
                first_row: rows.start + index * chunk_rows,
                rows: rows_here,
                finer,
            },
        )
    }
}

/// Writes a number of plain texels, from those with the given indices on, or returns them if they
/// exist already.
type Maker<'a, 'b> = dyn Fn([usize; 2], usize, &mut [u8]) -> Option<&'b [u8]> + 'a;

/// Some rows of a level.
pub struct Chunk<'a> {
    sheet: &'a Sheet,
    level: usize,
    /// From the start of the border.
    first_row: usize,
    rows: &'a mut [u8],
    /// All the levels before it.
    finer: &'a [u8],
}

impl Chunk<'_> {
    pub fn fill(mut self, isa: Isa, frame: &Frame, grid: &Grid) {
        let (sheet, finer, level) = (self.sheet, self.finer, self.level);
        let (form, width) = (sheet.form, level_size(sheet.size, level)[0]);
        if level == 0 {
            let unpacker = Unpacker::new(frame, grid, form);
            self.fill_inside(isa, sheet.region[0].clone(), &|first, count, output| {
                with_simd!(isa, simd => unpacker.run(simd, first, count, output))
            });
        } else {
            self.fill_inside(isa, 0..width, &|[x, y], count, output| {
                let row = sheet.top(level - 1) + sheet.border + 2 * y;
                let start = row * sheet.row_bytes() + (sheet.border + 2 * x) * form.texel_bytes();
                let rows = [start, start + sheet.row_bytes()].map(|start| &finer[start..]);
                let output = &mut output[..count * form.plain_bytes()];
                with_simd!(isa, simd => unpack::halve(simd, form, rows, output));
                None
            });
        }
        match form.texel_bytes() {
            2 => self.fill_sides::<u16>(width),
            4 => self.fill_sides::<u32>(width),
            _ => self.fill_sides::<u64>(width),
        }
    }

    fn fill_inside<'b>(&mut self, isa: Isa, columns: Range<usize>, make: &Maker<'_, 'b>) {
        let (sheet, form) = (self.sheet, self.sheet.form);
        let height = level_size(sheet.size, self.level)[1];
        let [mut above, mut below] = [[0; RUN_BYTES + unpack::BLOCK]; 2];
        let (mut above, mut below) = (&mut above[..], &mut below[..]);
        let most = RUN_BYTES / form.plain_bytes();
        for left in columns.clone().step_by(most) {
            let count = most.min(columns.end - left);
            let make_row = |row: usize, output: &mut [u8]| {
                let Some(row) = sheet.fold(row, height) else {
                    let words = (count * form.plain_bytes()).div_ceil(8);
                    output.as_chunks_mut().0[..words].fill(sheet.color);
                    return None;
                };
                make([left, row], count, output)
            };
            let mut found_above = is_paired(form.channels)
                .then(|| make_row(self.first_row, above))
                .flatten();
            let rows = self.rows.chunks_exact_mut(sheet.row_bytes());
            for (row, bytes) in (self.first_row..).zip(rows) {
                let output = &mut bytes[(sheet.border + left) * form.texel_bytes()..];
                if is_paired(form.channels) {
                    let found_below = make_row(row + 1, below);
                    let rows = [found_above.unwrap_or(above), found_below.unwrap_or(below)];
                    let output = &mut output[..count * form.texel_bytes()];
                    with_simd!(isa, simd => unpack::zip(simd, form.sample_bytes, rows, output));
                    std::mem::swap(&mut above, &mut below);
                    found_above = found_below;
                // Junk lands in the next run, or in the border, which are filled later.
                } else if let Some(found) = make_row(row, output) {
                    output[..found.len()].copy_from_slice(found);
                }
            }
        }
    }

    /// For texels of the size of `T`.
    fn fill_sides<T: bytemuck::Pod>(&mut self, width: usize) {
        let (sheet, form) = (self.sheet, self.sheet.form);
        let sample = |at: usize| at / form.sample_bytes / rows_held(form.channels);
        let color: [u8; 8] = std::array::from_fn(|at| {
            sheet.color[sample(at) * form.sample_bytes + at % form.sample_bytes]
        });
        let color: T = bytemuck::pod_read_unaligned(&color[..size_of::<T>()]);
        let (border, end) = (sheet.border, sheet.border + width);
        for row in bytemuck::cast_slice_mut(self.rows).chunks_exact_mut(sheet.stride) {
            let row = &mut row[..end + border];
            if let Edge::Clamp | Edge::Color = sheet.edge {
                let [left, right] = [border, end - 1].map(|at| match sheet.edge {
                    Edge::Clamp => row[at],
                    _ => color,
                });
                row[..border].fill(left);
                row[end..].fill(right);
                continue;
            }
            // Outward, by a picture's width at most.
            for done in (0..border).step_by(width) {
                let (left, right, count) = (border - done, end + done, width.min(border - done));
                let (before, rest) = row.split_at_mut(left);
                let (inside, after) = rest.split_at_mut(right - left);
                let (before, after) = (&mut before[left - count..], &mut after[..count]);
                let last = inside.len();
                if sheet.edge == Edge::Mirror {
                    mirror(&inside[..count], before);
                    mirror(&inside[last - count..], after);
                } else {
                    before.copy_from_slice(&inside[width - count..width]);
                    after.copy_from_slice(&inside[last - width..][..count]);
                }
            }
        }
    }
}

#[inline(always)]
fn mirror<T: Copy>(from: &[T], to: &mut [T]) {
    (to.iter_mut().zip(from.iter().rev())).for_each(|(to, from)| *to = *from);
}
