//! A copy of one grid of a source, laid out to be read at scattered places.
//!
//! Formats and edge rules end here. Texels have one of a few formats, and a border holds what lies
//! outside the picture, so the kernels need neither. The levels of the pyramid lie below the first.

use std::ops::Range;

use memmap2::MmapMut;

use super::guide::Guide;
use super::halve::halve;
use super::texel_format::{TexelFormat, is_paired, rows_held};
use super::unpack::{self, RUN_BYTES, Unpacker};
use crate::params::choices::Edge;
use crate::picture::frame::Frame;
use crate::picture::layout::Grid;
use crate::prefetch::LINE_BYTES;
use crate::render::cpu::light::glow::GlowImage;
use crate::render::cpu::light::glow_rows::GlowRows;
use crate::render::cpu::simd::isa::{Isa, with_simd};
use crate::warp::footprint::{MAX_ALONG, MAX_REACH, level_size};
use crate::warp::plan::Plan;

/// Texels round a level: room for a whole window of taps.
pub const BORDER: usize = 4;

/// Samples of a level from the middle of any line of probes to its ends.
pub const MAX_EXTENT: f32 = ((1.0 + MAX_ALONG) * MAX_REACH).ceil();

/// Rows of pixels that a thread fills at a time.
const CHUNK_ROWS: usize = 64;

/// The bytes in a huge page, where the system has those. Reads run across rows, and so across small pages.
const HUGE_PAGE: usize = 2 << 20;

#[derive(Default)]
pub struct PaddedSource {
    pub source_layout: SourceLayout,
    memory: Option<MmapMut>,
    chunk_rows: usize,
}

/// How a padded source is laid out.
#[derive(Clone)]
pub struct SourceLayout {
    pub texel_format: TexelFormat,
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

impl Default for SourceLayout {
    fn default() -> Self {
        Self {
            texel_format: TexelFormat::default(),
            size: [0; 2],
            stride: 0,
            border: 0,
            edge: Edge::Clamp,
            color: [0; 8],
            region: Default::default(),
        }
    }
}

impl SourceLayout {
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
        (self.border * self.texel_format.texel_bytes()).wrapping_neg() % LINE_BYTES
    }

    fn row_bytes(&self) -> usize {
        self.stride * self.texel_format.texel_bytes()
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

impl PaddedSource {
    /// Makes room for `grid`. The [`Self::chunks`] of the levels that will be read are then to be
    /// filled, finest first.
    pub fn arrange(
        &mut self,
        plan: &Plan,
        grid: &Grid,
        region: [Range<usize>; 2],
    ) -> std::io::Result<()> {
        let (texel_format, size) = (
            TexelFormat::new(plan.picture.format, grid, plan.has_guide(grid)),
            grid.visible_size(),
        );
        // A line of probes needs room, and twice as much where its middle can lie outside.
        let border = match plan.filter.edge {
            _ if !plan.filter.has_pyramid() => BORDER,
            Edge::Mirror | Edge::Wrap => BORDER + MAX_EXTENT as usize,
            Edge::Clamp | Edge::Color => BORDER + 2 * MAX_EXTENT as usize,
        };
        // An odd number of lines, so that a column spreads over all the sets of a cache.
        let lines = ((size[0] + 2 * border) * texel_format.texel_bytes()).div_ceil(LINE_BYTES) | 1;
        let code = |at: usize| {
            plan.color
                [texel_format.components[at / texel_format.sample_bytes % texel_format.channels]]
        };
        self.source_layout = SourceLayout {
            texel_format,
            size,
            stride: lines * LINE_BYTES / texel_format.texel_bytes(),
            border,
            edge: plan.filter.edge,
            color: std::array::from_fn(|at| code(at).to_le_bytes()[at % texel_format.sample_bytes]),
            region,
        };

        self.chunk_rows = CHUNK_ROWS / grid.spacing[1];

        let bytes = LINE_BYTES
            + self.source_layout.top(plan.filter.levels()) * self.source_layout.row_bytes();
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
        memory.map_or(&[], |memory| &memory[self.source_layout.lead()..])
    }

    pub fn chunks(&mut self, level: usize) -> impl DoubleEndedIterator<Item = Chunk<'_>> + Send {
        let (source_layout, memory) = (&self.source_layout, self.memory.as_deref_mut());
        let memory = memory.map_or(&mut [][..], |memory| &mut memory[source_layout.lead()..]);
        let rows = match level {
            0 => source_layout.region[1].clone(),
            _ => 0..level_size(source_layout.size, level)[1],
        };
        let (finer, ours) =
            memory.split_at_mut(source_layout.top(level) * source_layout.row_bytes());
        let ours = &mut ours[rows.start * source_layout.row_bytes()
            ..(rows.end + 2 * source_layout.border) * source_layout.row_bytes()];
        let (finer, chunk_rows) = (&*finer, self.chunk_rows);
        (ours
            .chunks_mut(chunk_rows * source_layout.row_bytes())
            .enumerate())
        .map(move |(index, rows_here)| Chunk {
            source_layout,
            level,
            first_row: rows.start + index * chunk_rows,
            rows: rows_here,
            finer,
        })
    }
}

/// Writes a number of plain texels, from those with the given indices on, or returns them if they
/// exist already.
type RowWriter<'a, 'b> = dyn FnMut([usize; 2], usize, &mut [u8]) -> Option<&'b [u8]> + 'a;

/// Some rows of a level.
pub struct Chunk<'a> {
    source_layout: &'a SourceLayout,
    level: usize,
    /// From the start of the border.
    first_row: usize,
    rows: &'a mut [u8],
    /// All the levels before it.
    finer: &'a [u8],
}

impl Chunk<'_> {
    pub fn fill(mut self, isa: Isa, frame: &Frame, grid: &Grid, glow: Option<&GlowImage>) {
        let (source_layout, finer, level) = (self.source_layout, self.finer, self.level);
        let (texel_format, width) = (
            source_layout.texel_format,
            level_size(source_layout.size, level)[0],
        );
        if level == 0 {
            let unpacker = Unpacker::new(frame, grid, texel_format);
            let has_guide = texel_format.components[0] == 0 && !grid.has(0);
            let mut guide = has_guide.then(|| Guide::new(frame, grid));
            let mut glow = glow.map(|image| GlowRows::new(image, frame, grid, texel_format));
            self.fill_inside(
                isa,
                source_layout.region[0].clone(),
                &mut |first, count, output| {
                    let found = with_simd!(isa, simd => unpacker.run(simd, first, count, output));
                    if let Some(guide) = &mut guide {
                        let texels = &mut output[..count * texel_format.plain_bytes()];
                        with_simd!(isa, simd => guide.add(simd, first, texels));
                    }
                    let Some(glow) = &mut glow else {
                        return found;
                    };
                    if let Some(found) = found {
                        output[..found.len()].copy_from_slice(found);
                    }
                    with_simd!(isa, simd => glow.add(simd, first, count, output));
                    None
                },
            );
        } else {
            self.fill_inside(isa, 0..width, &mut |[x, y], count, output| {
                let row = source_layout.top(level - 1) + source_layout.border + 2 * y;
                let start = row * source_layout.row_bytes()
                    + (source_layout.border + 2 * x) * texel_format.texel_bytes();
                let rows = [start, start + source_layout.row_bytes()].map(|start| &finer[start..]);
                let output = &mut output[..count * texel_format.plain_bytes()];
                with_simd!(isa, simd => halve(simd, texel_format, rows, output));
                None
            });
        }
        match texel_format.texel_bytes() {
            2 => self.fill_sides::<u16>(width),
            4 => self.fill_sides::<u32>(width),
            _ => self.fill_sides::<u64>(width),
        }
    }

    fn fill_inside<'b>(&mut self, isa: Isa, columns: Range<usize>, make: &mut RowWriter<'_, 'b>) {
        let (source_layout, texel_format) = (self.source_layout, self.source_layout.texel_format);
        let height = level_size(source_layout.size, self.level)[1];
        let [mut above, mut below] = [[0; RUN_BYTES + unpack::BLOCK]; 2];
        let (mut above, mut below) = (&mut above[..], &mut below[..]);
        let most = RUN_BYTES / texel_format.plain_bytes();
        for left in columns.clone().step_by(most) {
            let count = most.min(columns.end - left);
            let mut make_row = |row: usize, output: &mut [u8]| {
                let Some(row) = source_layout.fold(row, height) else {
                    let words = (count * texel_format.plain_bytes()).div_ceil(8);
                    output.as_chunks_mut().0[..words].fill(source_layout.color);
                    return None;
                };
                make([left, row], count, output)
            };
            let mut found_above = is_paired(texel_format.channels)
                .then(|| make_row(self.first_row, above))
                .flatten();
            let rows = self.rows.chunks_exact_mut(source_layout.row_bytes());
            for (row, bytes) in (self.first_row..).zip(rows) {
                let output =
                    &mut bytes[(source_layout.border + left) * texel_format.texel_bytes()..];
                if is_paired(texel_format.channels) {
                    let found_below = make_row(row + 1, below);
                    let rows = [found_above.unwrap_or(above), found_below.unwrap_or(below)];
                    let output = &mut output[..count * texel_format.texel_bytes()];
                    with_simd!(isa, simd => unpack::zip(simd, texel_format.sample_bytes, rows, output));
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
        let (source_layout, texel_format) = (self.source_layout, self.source_layout.texel_format);
        let sample = |at: usize| at / texel_format.sample_bytes / rows_held(texel_format.channels);
        let color: [u8; 8] = std::array::from_fn(|at| {
            source_layout.color
                [sample(at) * texel_format.sample_bytes + at % texel_format.sample_bytes]
        });
        let color: T = bytemuck::pod_read_unaligned(&color[..size_of::<T>()]);
        let (border, end) = (source_layout.border, source_layout.border + width);
        for row in bytemuck::cast_slice_mut(self.rows).chunks_exact_mut(source_layout.stride) {
            let row = &mut row[..end + border];
            if let Edge::Clamp | Edge::Color = source_layout.edge {
                let [left, right] = [border, end - 1].map(|at| match source_layout.edge {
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
                if source_layout.edge == Edge::Mirror {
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
